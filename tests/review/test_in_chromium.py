import csv
import shutil

import pytest

from grader.review.local_server import serving
from tests.review.classes import MARKUP, grade
from tests.submitting import command

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")


@pytest.fixture
def page():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page()


def press(page, *keys):
    """Press the keys, of which the last leads to another screen."""
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def click(page, text):
    with page.expect_navigation():
        page.click(f"main >> text={text}")


def test_from_a_full_queue_to_the_exported_grades(tmp_path, page):
    folder, requests, faults = grade(tmp_path / "results", 30), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    with serving(folder) as first:
        page.goto(first)
        assert page.inner_text("h1") == "32 waiting for you"
        click(page, "s00 (Student-0)")
        assert "What went well\nMarkovChain.probability\n40 / 40" in page.inner_text("main")
        assert MARKUP in page.inner_text(".files")
        page.check("text=old/hmm.py")
        click(page, "Grade the chosen")
        click(page, "s02 + s03")
        assert page.locator(".shared mark").count() == 2
        press(page, "d")
        click(page, "essay")
        assert MARKUP in page.inner_text("main")
        page.keyboard.type("cSay why.")
        page.keyboard.press("Escape")
        page.keyboard.press("m")
        page.keyboard.type("11\n")
        assert "from 0 to 10" in page.inner_text("#error:visible")
        press(page, "m", "7", "Enter")
        press(page, "2", "Enter")
        press(page, "u")
        press(page, "1", "Shift+Digit1", "Enter")
        press(page, "h")
        assert "Student-" not in page.content()
        for _ in range(14):
            press(page, "1", "2", "Enter")
    with serving(folder) as second:
        page.goto(second)
        assert page.inner_text("h1") == "14 waiting for you"
        click(page, "essay")
        for _ in range(14):
            press(page, "1", "2", "Enter")
        assert "grader export" in page.inner_text("#export")
    assert not faults
    assert [url for url in requests if not url.startswith((first, second))] == []
    assert "Say why." in (folder / "students/s01.html").read_text()

    book, upload = tmp_path / "gradebook.csv", tmp_path / "upload.csv"
    rows = "".join(f"s{n:02},Student-{n},,#\n" for n in range(30))
    book.write_text(
        f"Username,Name,HW Points Grade <Numeric MaxPoints:110>,End-of-Line Indicator\n{rows}"
    )
    result = command("export", folder, "--to", "brightspace", "--gradebook", book, "--out", upload)
    assert result.exit_code == 0, result.output
    _, *grades = csv.reader(upload.read_text("utf-8-sig").splitlines())
    # s01 is a day late, which costs 11.
    assert [float(row[-2]) for row in grades] == [60 + 7, 70 + 4 - 11, *[80] * 28]
