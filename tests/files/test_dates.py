from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import InputError
from grader.files.dates import parse_datetime

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2027-03-04", datetime(2027, 3, 4, 23, 59, 59)),
        ("2027/3/4 0:00", datetime(2027, 3, 4)),
        ("Thursday, 4 March 2027, 5pm", datetime(2027, 3, 4, 17)),
        ("Mar 4, 2027 9:05\u202fPM", datetime(2027, 3, 4, 21, 5)),
        ("24.03.2027 12:00", datetime(2027, 3, 24, 12)),
        ("3/24/2027 12:00 AM", datetime(2027, 3, 24)),
        ("03/03/2027 1:00", datetime(2027, 3, 3, 1)),
        ("2027-03-04T12:00Z", datetime(2027, 3, 4, 12, tzinfo=UTC)),
        ("2027-03-04 12:00 -0500", datetime(2027, 3, 4, 17, tzinfo=UTC)),
        ("2027-03-04 12:00 UTC+2", datetime(2027, 3, 4, 10, tzinfo=UTC)),
    ],
)
def test_spellings(text, expected):
    assert parse_datetime(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("01/02/2027", "could be 2027-01-02 or 2027-02-01"),
        ("24/03/27", "could be"),
        ("March 4", "lacks a year"),
        ("March 2027", "lacks"),
        ("17:00", "lacks"),
        ("2027-03-04 12:00 CST", "cannot be read"),
        ("2027-03-04 12:00 +99:00", "cannot be read"),
        ("2027-02-30", "cannot be read"),
        ("46450", "cannot be read"),
        ("", "cannot be read"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        parse_datetime(text)


@quick
@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1)),
    st.sampled_from(["%Y-%m-%d %H:%M", "%d %b %Y %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p"]),
)
def test_a_date_is_read_rightly_or_called_ambiguous(moment, form):
    text = moment.strftime(form)
    if "/" in form and moment.month != moment.day <= 12:
        with pytest.raises(InputError, match="could be"):
            parse_datetime(text)
    else:
        assert parse_datetime(text) == moment.replace(second=0, microsecond=0)
