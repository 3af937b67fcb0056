import re

import openpyxl
import pytest

from grader.results.folder import load_results
from grader.review.local_server import application
from grader.review.snapshot import key
from grader.review.store import DecisionStore
from tests.review.classes import grade
from tests.submitting import command

ORIGIN = "http://127.0.0.1:8000"


class Tab:
    def __init__(self, folder):
        self.store = DecisionStore(folder)
        self.client = application(self.store, "token", 8000).test_client()
        self.shown = self.store.now()

    def get(self, path="", **headers):
        self.shown = self.store.now()
        return self.client.get(f"{ORIGIN}/token/{path}", headers=headers)

    def post(self, path, origin=ORIGIN, **data):
        headers = {"Origin": origin} if origin else {}
        return self.client.post(f"{ORIGIN}/token/{path}", data=data, headers=headers)

    def decide(self, who, about="essay", **data):
        shown = {"about": about, "seen": self.shown.seen(who, about), "work": self.shown.work(who)}
        answer = self.post(
            f"{'alike' if about == ':alike' else 'student'}/{key(who)}", **shown, **data
        )
        self.shown = self.store.now()
        return answer.json.get("error")

    def undo(self):
        return self.post(re.search(r"undo/\d+", self.get().text)[0]).json.get("error")


@pytest.fixture
def folder(tmp_path):
    return grade(tmp_path)


def scores(folder):
    return [each.score for each in load_results(folder).students]


def test_only_our_own_page_is_answered(folder):
    tab = Tab(folder)
    assert "default-src 'none'" in tab.get().headers["Content-Security-Policy"]
    refused = [
        tab.client.get(f"{ORIGIN}/"),
        tab.client.get(f"{ORIGIN}/wrong/"),
        tab.get(Host="example.org:8000"),
        tab.get(Origin="http://127.0.0.1:8001"),
        tab.post("undo/0", origin=""),
        tab.post("undo/0", origin="null"),
    ]
    assert {each.status_code for each in refused} == {403}
    pdf = tab.get(f"file/{key('s00')}/1")
    assert (pdf.data, pdf.mimetype) == (b"%PDF-1.4", "application/octet-stream")
    assert pdf.headers["Content-Disposition"].startswith("attachment")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_instructors_own_table_is_kept(folder, encoding):
    path = folder / "overrides.csv"
    own = "sep=;\r\nWeek 3\r\nTA;Score;Student;Task\r\nné;5;Student-2;Essay\r\nb;90;s00;\r\n"
    path.write_bytes(own.encode(encoding))
    tab = Tab(folder)
    assert not tab.decide("s02", score="7.5", reason="=1; a\r\nb")
    assert path.read_text("utf-16" if encoding == "utf-16" else "utf-8-sig") == (
        'sep=;\nWeek 3\nTA;Score;Student;Task;reason\nné;7,5;s02;essay;"\'=1; a\nb"\nb;90;s00;;\n'
    )
    assert load_results(folder).students[2].tasks[2].comment == "=1; a\nb"
    assert not tab.undo()
    assert scores(folder) == [90, None, 75, None]


def test_a_workbook_stays_one(folder):
    book, path = openpyxl.Workbook(), folder / "overrides.xlsx"
    book.active["A1"] = "=1+1"
    sheet = book.create_sheet("marks")
    for row in [("student", "task", "score", "TA"), ("s03", "essay", 1, "a")]:
        sheet.append(row)
    book.save(path)
    tab = Tab(folder)
    assert not tab.decide("s02", score="8", reason="=A1")
    assert scores(folder) == [None, None, 78, 71]
    assert load_results(folder).students[2].tasks[2].comment == "=A1"
    assert not tab.undo()
    assert scores(folder) == [None, None, None, 71]
    assert [each["A1"].value for each in openpyxl.load_workbook(path)] == ["=1+1", "student"]
    sheet["D2"] = "=1+1"
    book.save(path)
    tab.get()
    assert "formulas" in tab.decide("s02", score="8")
    sheet["D2"], sheet["E2"] = "a", "A private note, where the reasons would go"
    book.save(path)
    assert "a heading" in tab.decide("s02", score="8")


def test_a_stale_tab_loses_no_mark(folder):
    one, other = Tab(folder), Tab(folder)
    assert not one.decide("s02", score="8")
    assert "is now: 8" in other.decide("s02", score="3")
    assert not other.decide("s03", score="4")
    assert "meanwhile" in one.post("undo/0").json["error"]
    assert scores(folder)[2:] == [78, 74]


@pytest.mark.parametrize(("choice", "expected"), [("restore", [79, 74]), ("leave", [78, None])])
def test_marks_that_an_older_copy_lacks_are_offered_back(folder, choice, expected):
    tab, path = Tab(folder), folder / "overrides.csv"
    tab.decide("s02", score="8")
    older = path.read_bytes()
    tab.decide("s02", score="9")
    tab.decide("s03", score="4")
    path.write_bytes(older + b"s00,total,50,\r\n")
    tab = Tab(folder)
    offered = re.findall(r'name="change" value="(.*?)"', tab.get().text)
    assert len(offered) == 2
    tab.post("recover", change=offered, do=choice)
    assert scores(folder) == [50, None, *expected]
    assert "Changed outside" not in tab.get().text


def test_a_mark_belongs_to_the_answer_that_was_shown(folder):
    tab = Tab(folder)
    tab.decide("s02", score="8")
    grade(folder, answer="Another answer.")
    assert "have changed" in tab.decide("s03", score="8")
    assert scores(folder)[2:] == [None, None]
    assert not tab.decide("s02", score="8")
    tab.store.publish()
    assert scores(folder)[2] == 78
    assert not tab.undo()
    assert scores(folder)[2] is None


def test_scores_and_pages_follow_an_extension_and_an_override(folder):
    tab = Tab(folder)
    tab.decide("s01", score="10")
    tab.store.publish()
    assert "graded,69," in (folder / "scores.csv").read_text()
    assert "before the assignment" in tab.decide("s01", ":extension", due="2027-01-15")
    assert not tab.decide("s01", ":extension", days="1")
    assert not tab.decide("s01", "HMM.viterbi", score="35", reason="The recursion is right")
    tab.store.publish()
    assert "graded,85," in (folder / "scores.csv").read_text()
    assert "The recursion is right" in (folder / "students/s01.html").read_text()
    assert not tab.decide("s01", ":extension", days="2", submitted="2027-03-05 12:00")
    assert not tab.decide("s01", ":extension", do="remove")
    assert ",,,2027-03-05 12:00" in (folder / "extensions.csv").read_text()


def test_which_groups_wait(tmp_path):
    similar = [("s02", "s03"), ("s01", "s02"), ("s03", "published"), ("s00", "s02", "s03")]
    tab = Tab(grade(tmp_path, similar=similar))
    assert not tab.decide("s02 + s03", ":alike", do="dismissed")
    with (tmp_path / "similar.csv").open("a") as file:
        file.write("published+Student-3,Noted,Ask\n")
    (tmp_path / "overrides.csv").write_text("student,task,score\ns01,,with s02\ns02,essay,5\n")
    grade(tmp_path, similar=similar, answer="The product underflows.")
    assert [each.ids for each in tab.store.now().to_compare] == similar[3:]


def test_a_folder_without_results_is_refused(tmp_path):
    result = command("review", tmp_path)
    assert (result.exit_code, "holds no results.json" in result.output) == (2, True)
