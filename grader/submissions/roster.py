"""The class list: a plain roster, or a platform's own export."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from grader.errors import InputError
from grader.files.table import Grid, heading, read_grid

# The first of these columns that a row fills gives its id, and the others its aliases.
_IDS = (
    "id",
    "Identifier",
    "Username",
    "SID",
    "Student ID",
    "OrgDefinedId",
    "ID number",
    "Student number",
    "User ID",
    "SIS User ID",
    "SIS Login ID",
    "Login",
    "github_username",
    "roster_identifier",
    "student_repository_name",
)
_LOGINS = ("SIS Login ID", "Username", "Login")
_EMAILS = ("email", "Email address")
_NAMES = ("name", "Full name", "Student", "Student name")
_FIRST_NAMES = ("First name", "Given name")
_LAST_NAMES = ("Last name", "Surname", "Family name")
_ADDRESS = re.compile(r"[^\s@,;<>]+@[^\s@,;<>]+")


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    email: str = ""
    # Other ids of the same person: a login, a student number.
    aliases: tuple[str, ...] = ()


def read_roster(path: Path, mail_domain: str = "") -> list[Student]:
    """Everyone on a roster. With `mail_domain`, those who have no address get login@domain."""
    known = {heading(name) for name in (*_IDS, *_EMAILS)}
    grid = read_grid(
        path.read_bytes(),
        str(path),
        lambda cells: any(heading(cell) in known for cell in cells),
        expected="the columns id, name, email",
    )
    lines: dict[str, int] = {}
    students = []
    for line, student in students_in(grid, mail_domain):
        place = f"{path}, line {line}"
        if not student.id:
            raise InputError(f"{place}: '{student.name}' has no id. Add one, or remove the row.")
        if student.email and not _ADDRESS.fullmatch(student.email):
            raise InputError(f"{place}: '{student.email}' is not one email address. Mend it.")
        if (earlier := lines.setdefault(student.id, line)) != line:
            raise InputError(f"{place}: the id '{student.id}' is on line {earlier} too. Keep one.")
        students.append(student)
    if not students:
        raise InputError(f"{path} lists no students. Add a row for each under the header.")
    return students


def students_in(grid: Grid, mail_domain: str = "") -> Iterator[tuple[int, Student]]:
    """The person on each line of a roster or gradebook. Rows about nobody are passed over."""
    ids, logins, emails, names, first_names, last_names = (
        [place for name in headings if (place := grid.column(name)) is not None]
        for headings in (_IDS, _LOGINS, _EMAILS, _NAMES, _FIRST_NAMES, _LAST_NAMES)
    )
    has_id = grid.column("id") is not None
    is_canvas = (
        grid.column("Section") is not None and grid.column("SIS Login ID", "Student") is not None
    )
    for line, cells in grid.rows:
        known_as = [value.removeprefix("#") for value in _filled(cells, ids) if value != "#"]
        if known_as and (participant := re.fullmatch(r"Participant (\d+)", known_as[0])):
            known_as.insert(0, participant[1])
        parts = _filled(cells, first_names) + _filled(cells, last_names)
        name = next(iter(_filled(cells, names)), " ".join(parts))
        if is_canvas and name in ("Student, Test", "Test Student"):
            continue
        if not known_as and "Points Possible" in _filled(cells, [0, *names]):
            continue
        login = next(iter(_filled(cells, logins) or known_as), "").removeprefix("#")
        email = next(iter(_filled(cells, emails)), login if "@" in login else "")
        student = Student(
            next(iter(known_as), "" if has_id else email), name, email, (*known_as[1:],)
        )
        if mail_domain and login and not email:
            student = replace(student, email=f"{login}@{mail_domain.lstrip('@')}")
        if student != Student(""):
            yield line, student


def _filled(cells: list[str], places: list[int]) -> list[str]:
    return [value for place in places if (value := cells[place].strip())]
