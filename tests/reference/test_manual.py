import doctest
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "reference.md"


def test_the_examples_in_the_manual_print_what_it_says():
    result = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert result.attempted > 10
    assert result.failed == 0
