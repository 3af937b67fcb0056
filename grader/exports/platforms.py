"""How each platform lays out the gradebook that it exports and imports."""

import re
from collections.abc import Callable

from grader.errors import InputError
from grader.exports.gradebook import Column, Entry, Gradebook, Wanted, number_in
from grader.files.table import Grid, heading, read_grid
from grader.results.model import Results
from grader.submissions.roster import Student, holds_maxima, students_in


def canvas(wanted: Wanted) -> Gradebook:
    grid = _grid(wanted, "Canvas gradebook", "Section")
    maxima = next((cells for _, cells in grid.rows if holds_maxima(cells)), None)
    names = ("Student", "LastName", "FirstName")
    ids = ("ID", "SIS User ID", "SIS Login ID", "Integration ID", "Root Account")
    columns = [
        Column(position=position, title=found[1], points=maxima[position] if maxima else "")
        for position, text in enumerate(grid.header)
        if (found := re.fullmatch(r"(.*?)\s*\(\d+\)", text.strip()))
        and not (maxima and "read only" in maxima[position])
    ]
    return Gradebook(
        header=grid.header,
        entries=_entries(grid),
        column=wanted.choose(grid, columns),
        kept=_positions(grid, (*names, *ids, "Section")),
        preamble=[maxima] if maxima else [],
    )


def new_canvas_column(results: Results, title: str, points: float) -> Gradebook:
    """Canvas needs no gradebook when the results carry its own ids."""
    students = [
        Student(each.id, each.name)
        for each in results.students
        if each.origin and each.id.isdigit()
    ]
    return Gradebook(
        header=["Student", "ID", "Section", title],
        entries=[Entry(student=each, cells=[each.name, each.id, "", ""]) for each in students],
        column=Column(position=3, title=title, points=f"{points:g}"),
        kept=range(3),
        preamble=[["Points Possible", "", "", f"{points:g}"]],
    )


def moodle(wanted: Wanted) -> Gradebook:
    """The grading worksheet. Its headings are translated, but their order is fixed."""
    grades = ("Grade", wanted.column) if wanted.column else ("Grade",)
    grid = _grid(wanted, "Moodle grading worksheet", *grades)
    grade = grid.column(*grades) or 0
    identifier = grid.column("Identifier") or 0
    rows = [cells for _, cells in grid.rows if re.search(r"\D\d+$", cells[identifier].strip())]
    if not rows:
        raise InputError(
            f"{wanted.source} has no identifier like 'Participant 12'. "
            "Use 'Download grading worksheet' in the assignment, and leave that column as it is."
        )
    english = grid.column("Identifier") is not None
    name = grid.column("Full name") if english else 1
    maximum = grid.column("Maximum grade") if english else min(grade + 1, len(grid.header) - 1)
    if grid.column("Scale") is not None:
        raise InputError(f"{wanted.source} is graded on a scale. Set the grade type to Point.")
    points = _cell(rows[0], maximum)
    group, changeable = grid.column("Group"), grid.column("Grade can be changed")
    # A comment that is uploaded replaces the one in Moodle, even if it is blank.
    dropped = (grid.column("Feedback comments"), grid.column("Online text"))
    return Gradebook(
        header=grid.header,
        entries=[
            Entry(
                student=_participant(cells[identifier], _cell(cells, name), cells[2:grade]),
                cells=cells,
                group=_cell(cells, group),
                locked=_cell(cells, changeable) == "No",
            )
            for cells in rows
        ],
        column=Column(position=grade, title=grid.header[grade].strip(), points=points),
        kept=[position for position in range(len(grid.header)) if position not in dropped],
        decimal_mark="," if number_in(points) and re.search(r",\d+$", points) else ".",
        takes_extra_credit=False,
    )


def _participant(identifier: str, name: str, others: list[str]) -> Student:
    number = re.findall(r"\d+", identifier)[-1]
    # Before the grade come whichever of address, username and id number the site shows.
    details = [cell.strip() for cell in others if len(cell.split()) == 1]
    email = next((detail for detail in details if "@" in detail), "")
    return Student(number, name, email, (f"Participant {number}", *details))


def blackboard(wanted: Wanted) -> Gradebook:
    grid = _grid(wanted, "Blackboard gradebook", "Username")
    pattern = r"(.*?)\s*(?:\[Total Pts: ([\d.,]+)(?: Score)?\]|(?<![\]\s]))\s*\|\d+"
    identity = ("Last Name", "First Name", "Username", "Student ID")
    return _by_heading(wanted, grid, pattern, identity)


def brightspace(wanted: Wanted) -> Gradebook:
    grid = _grid(wanted, "Brightspace gradebook", "OrgDefinedId", "Username")
    pattern = r"(.*?) Points Grade(?:\s*<Numeric(?: MaxPoints:([\d.,]+))?.*>)?"
    identity = ("OrgDefinedId", "Username", "End-of-Line Indicator")
    return _by_heading(wanted, grid, pattern, identity)


def _by_heading(wanted: Wanted, grid: Grid, pattern: str, identity: tuple[str, ...]) -> Gradebook:
    """A gradebook whose headings give each column's title and points."""
    columns = [
        Column(position=position, title=found[1], points=found[2] or "")
        for position, text in enumerate(grid.header)
        if (found := re.fullmatch(pattern, text.strip(), re.IGNORECASE))
    ]
    return Gradebook(
        header=grid.header,
        entries=_entries(grid),
        column=wanted.choose(grid, columns),
        kept=_positions(grid, identity),
    )


def _grid(wanted: Wanted, kind: str, *marks: str) -> Grid:
    headings = set(map(heading, marks))
    return read_grid(
        wanted.content,
        wanted.source,
        lambda cells: len(cells) > 1 and not headings.isdisjoint(map(heading, cells)),
        expected=f"the column '{marks[-1]}' of a {kind}",
    )


def _positions(grid: Grid, names: tuple[str, ...]) -> list[int]:
    return [position for name in names if (position := grid.column(name)) is not None]


def _entries(grid: Grid) -> list[Entry]:
    rows = dict(grid.rows)
    return [Entry(student=student, cells=rows[line]) for line, student in students_in(grid)]


def _cell(cells: list[str], position: int | None) -> str:
    return "" if position is None else cells[position].strip()


PLATFORMS: dict[str, Callable[[Wanted], Gradebook]] = {
    "canvas": canvas,
    "moodle": moodle,
    "blackboard": blackboard,
    "brightspace": brightspace,
}
