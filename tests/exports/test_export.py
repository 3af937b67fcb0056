import csv
import io
import json
import zipfile

import openpyxl
import pytest
from click.testing import CliRunner

from grader.cli.main import main
from grader.results.stored import to_json
from tests.results.samples import HIDDEN, graded, results, ungraded

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW 1 (50),HW 2 (51),Final Score
,,,,,,Manual Posting,
    Points Possible,,,,,"2,000.00",20.00,(read only)
"A, Étudiant",1,901,a,One,"1,234.56",,50
"B, Student",2,902,b,One,3,17.00,50
"C, Student",3,903,c,One,3,,50
"D, Student",4,904,d,One,3,EX,50
"E, Student",5,905,e,One,3,85\u3000,50
"""
MOODLE = """\
Identifier,Full name,Email address,Group,Grade,Maximum Grade,Grade can be changed,\
Last modified (grade),Feedback comments
Participant 1,Student_A,a@example.org,Team 1,,10.00,Yes,-,Well done
Participant 2,Student B,b@example.org,Team 1,,10.00,Yes,-,
Participant 3,Student C,c@example.org,Team 2,4.00,10.00,No,-,
Participant 4,Student D,d@example.org,Team 3,,10.00,Yes,-,
"""


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(platform, book, *students, options=(), layout=None, encoding="utf-8-sig", fails=False):
        whole = results(*students, layout=layout or platform, title="HW 2")
        (tmp_path / "results.json").write_text(to_json(whole))
        if book:
            (tmp_path / "book.csv").write_text(book, encoding)
            options = ["--gradebook", "book.csv", *options]
        done = CliRunner().invoke(
            main, ["export", ".", "--to", platform, "--out", "up.csv", *options]
        )
        assert done.exit_code == (2 if fails else 0), (done.output, done.exception)
        assert (tmp_path / "up.csv").exists() != fails
        return " ".join(done.output.split())

    return run


def upload():
    with open("up.csv", encoding="utf-8", newline="") as stream:  # noqa: PTH123
        return list(csv.reader(stream))


def feedback():
    with zipfile.ZipFile("up-feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_canvas_gets_one_scaled_column_and_only_real_grades(export):
    students = [graded("1", 40, 41), ungraded("2"), ungraded("3", "missing"), graded("4")]
    said = export("canvas", CANVAS, *students, graded("5", 0, 0), graded("6"))
    assert upload() == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "HW 2 (51)"],
        ["Points Possible", "", "", "", "", "20.00"],
        ["A, Étudiant", "1", "901", "a", "One", "16.20"],
        ["E, Student", "5", "905", "e", "One", "0.00"],
    ]
    for part in ("2 needs review", "3 handed in nothing", "is excused", "6 matches no one row"):
        assert part in said
    assert "changes a grade that is there for 1 student." in said


def test_a_named_column_with_thousands(export):
    export("canvas", CANVAS, graded("1", 40, 41), options=["--column", "hw 1"])
    assert [row[-1] for row in upload()] == ["HW 1 (50)", "2,000.00", "1620.00"]


def test_canvas_without_a_gradebook(export):
    export("canvas", None, graded("1", 40, 41, name="=1+1"), options=["--points", "10"])
    assert upload() == [
        ["Student", "ID", "Section", "HW 2"],
        ["Points Possible", "", "", "10"],
        ["'=1+1", "1", "", "8.10"],
    ]


def test_folders_named_by_login_reach_canvas_with_their_overrides(export, tmp_path):
    (tmp_path / "overrides.csv").write_text("student,task,score,reason\nb,,50,oral exam\n")
    export("canvas", CANVAS, graded("a"), ungraded("b"), layout="folders")
    assert [(row[1], row[-1]) for row in upload()[2:]] == [("1", "20.00"), ("2", "10.00")]


def test_the_grade_of_a_student_who_left_goes_to_no_namesake(export):
    said = export("canvas", CANVAS, graded("1"), graded("2"), graded("77", name="cstudent"))
    assert [row[1] for row in upload()[2:]] == ["1", "2"]
    assert "77 cstudent matches no one row" in said


def unzipped(content):
    return zipfile.ZipFile(io.BytesIO(content)).read("feedback.html").decode()


@pytest.mark.parametrize(
    ("file", "opened"),
    [
        ("hmm.py", lambda content: compile(content, "", "exec") and content.decode()),
        ("hmm.py.txt", bytes.decode),
        ("HW.ZIP", unzipped),
        ("hw.ipynb", lambda content: "".join(json.loads(content)["cells"][0]["source"])),
        ("a.csv", lambda content: str(list(csv.reader(io.StringIO(content.decode()))))),
        (
            "a.xlsx",
            lambda content: str(list(openpyxl.load_workbook(io.BytesIO(content)).active.values)),
        ),
    ],
)
def test_canvas_feedback_opens_under_the_students_own_extension(export, file, opened):
    export("canvas", CANVAS, graded("1", 40, 41, origin=f"a_LATE_1_77_{file}"))
    text = opened(feedback()[f"a_LATE_1_77_{file}"])
    assert "leaves out the step from the start state" in text
    assert HIDDEN not in text


def test_canvas_feedback_is_neither_misfiled_nor_unopenable(export):
    book = CANVAS.replace(",1,901", ",4821,901")
    students = graded("4821", origin="team_3_4821_99310_a.py"), graded("2", origin="b_2_8_b.pdf")
    assert "handed in by: 2." in export("canvas", book, *students)
    (name,) = feedback()
    assert [field for field in name.split("_") if field.isdigit()] == ["4821", "99310"]


def test_moodle_leaves_comments_and_locked_grades_alone(export):
    students = graded("1", 40, 41.25, name="Student A"), graded("3", name="Student C")
    assert "has a locked grade" in export("moodle", MOODLE, *students)
    header, row = upload()
    assert header == MOODLE.split("\n")[0].split(",")[:-1]
    assert (row[0], row[4], row[-1]) == ("Participant 1", "8.13", "-")
    assert list(feedback()) == ["Student A_1_assignsubmission_file_/feedback.html"]


@pytest.mark.parametrize("book", [MOODLE, MOODLE.replace("Full name", "Other")])
def test_a_moodle_groups_number_is_not_a_participants(export, book):
    export("moodle", book, graded("4", name="Team 1"), graded("3", name="Team 9"))
    assert [row[0] for row in upload()[1:]] == ["Participant 1", "Participant 2"]
    assert [name.split("_")[1] for name in feedback()] == ["1", "2"]


def test_blind_marking_in_moodle(export):
    export("moodle", "Identifier,Grade,Maximum grade\nParticipant 7,,10.00", graded("7"))
    assert upload()[1] == ["Participant 7", "10.00", "10.00"]


def test_a_translated_worksheet(export):
    book = 'ID,Name,Bewertung,Bestwertung\nTeilnehmer/in7,Student A,,"10,00"'
    export("moodle", book, graded("7", 40, 41, name="Student A"), options=["--column", "Bewertung"])
    assert upload()[1] == ["Teilnehmer/in7", "Student A", "8,10", "10,00"]


def test_blackboard(export):
    column = "Quiz [Total Pts: 20 Score] |771204"
    book = (
        f"Last Name\tFirst Name\tUsername\tTotal [Total Pts: up to 20 Score] |1\t{column}\n"
        "A\tÉtudiant\ta\t0\tNeeds Grading\nB\tStudent\tb\t0\t3\n"
    )
    said = export("blackboard", book, graded("a", 40, 41), encoding="utf-16")
    assert upload() == [
        ["Last Name", "First Name", "Username", column],
        ["A", "Étudiant", "a", "16.20"],
    ]
    assert "b Student B is in the gradebook but not in the results" in said


def test_brightspace_matches_by_name_and_guesses_at_no_namesake(export):
    column = "HW 2 Points Grade <Numeric MaxPoints:13 Weight:10>"
    book = (
        f"OrgDefinedId,Last Name,First Name,HW 1 Points Grade,{column},End-of-Line Indicator\n"
        "#07,A,Student,1,,#\n#8,B,Student,1,,#\n#9,B,Student,1,,#\n"
    )
    said = export("brightspace", book, graded("8", name="Student A"), graded("7", name="Student B"))
    assert upload() == [["OrgDefinedId", column, "End-of-Line Indicator"], ["#07", "13.00", "#"]]
    assert "7 Student B matches no one row" in said


@pytest.mark.parametrize(
    ("platform", "book", "options", "message"),
    [
        ("moodle", None, [], "grading worksheet from Moodle"),
        ("moodle", CANVAS, [], "of a Moodle grading worksheet"),
        ("canvas", CANVAS.replace("HW 2", "HW 3"), [], "Name one with --column: HW 1 HW 3"),
        ("canvas", CANVAS, ["--column", "HW 22"], "Did you mean 'HW 2'"),
        ("canvas", CANVAS, ["--points", "5"], "is out of 20"),
        ("canvas", CANVAS.replace("20.00", ""), [], "Give --points"),
        ("canvas", CANVAS.replace(",1,", ",11,"), [], "Nobody"),
        ("canvas", CANVAS, ["--out", "book.csv"], "another name"),
        ("canvas", CANVAS, ["--out", "up.xlsx"], "is a CSV file"),
        ("blackboard", "Username,Notes [Total Pts: 0 Text] |1\n1,", [], "no column that takes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors(export, platform, book, options, message):
    assert message in export(platform, book, graded("1"), options=options, fails=True)
