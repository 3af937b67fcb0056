"""A term in random order, against a small model of what each student should get."""

import csv
import json
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import pytest

from grader.grading import grade
from tests.submissions.packing import as_zip
from tests.submitting import RIGHT, command, with_body, write_files
from tests.sweeps import FULL

TASKS = {"markov.py": "MarkovChain.probability", "hmm.py": "HMM.joint_probability"}
SETTINGS = """
format = 1
title = "Homework"
seed = {seed}
slip_credit = 0
tasks = {{ "MarkovChain.probability" = {0}, "HMM.joint_probability" = {1} }}
groups.all = {{ unseen_models = 1, lengths = [3, 4] }}
late = {{ due = 2027-03-04, timezone = "UTC", percent_per_day = 10 }}
"""
IDS = ["101", "102", "103", "104"]


def code(work):
    """`work` gives each file as (is it right, which writing of it)."""
    files = {}
    for name, (is_right, writing) in work.items():
        method = TASKS[name].partition(".")[2]
        files[name] = with_body(
            method, f"x = {writing}" if is_right else f"return {writing}", name
        )[name]
    return files


@dataclass
class Attempt:
    number: int
    work: dict
    days_late: int


@dataclass
class Record:
    """What the results folder should know of a student."""

    attempt: Attempt
    work: dict
    # By task, or "total", or "submitted": the value, and what it was decided for.
    rows: dict = field(default_factory=dict)
    extra_days: int = 0


class Term:
    def __init__(self, folder, seed):
        self.folder, self.out, self.rng = folder, folder / "results", Random(seed)
        self.written = self.points = dict.fromkeys(TASKS, 50)
        self.seed = self.count = 1
        self.platform = {id: self.attempt({}) for id in IDS[:-1]}
        self.downloads, self.records = [], {}
        self.download()

    def changed(self, work):
        self.count += 1
        names = [self.rng.choice(list(TASKS))] if work else TASKS
        return work | {name: (self.rng.random() < 0.6, self.count) for name in names}

    def attempt(self, work):
        work = self.changed(work)
        return Attempt(self.count, work, self.rng.choice([0, 0, 2, 3]))

    def grade(self, path):
        text = SETTINGS.format(*self.written.values(), seed=self.seed)
        grade(
            write_files(self.folder / "hw", {"assignment.toml": text}), path, out=self.out, jobs=1
        )
        self.points = self.written

    def resubmit(self):
        id = self.rng.choice(IDS)
        self.platform[id] = self.attempt(self.platform[id].work if id in self.platform else {})
        self.download()

    def download(self):
        self.downloads.append(dict(self.platform))
        self.older_download(self.downloads[-1])

    def older_download(self, attempts=None):
        attempts = attempts or self.rng.choice(self.downloads)
        files = {
            f"student{'_LATE' * bool(a.days_late)}_{id}_{90000 + 2 * a.number + n}_{name}": text
            for id, a in attempts.items()
            for n, (name, text) in enumerate(code(a.work).items())
        }
        self.grade(as_zip(self.folder / "download", files))
        for id, attempt in attempts.items():
            record = self.records.setdefault(id, Record(attempt, attempt.work))
            if attempt.number > record.attempt.number:
                record.attempt, record.work = attempt, attempt.work

    def mend(self):
        id, record = self.rng.choice(list(self.records.items()))
        record.work = self.changed(record.work)
        self.grade(write_files(self.folder / id, code(record.work)))

    def change_points(self):
        self.written = self.written | {self.rng.choice(list(TASKS)): self.rng.choice([20, 50, 130])}

    def change_seed(self):
        self.seed += 1

    def basis(self, record, what):
        if what in TASKS:
            return record.work[what], self.points[what]
        return record.work, sum(self.points.values()) * (what == "total")

    def override(self):
        record, what = (
            self.rng.choice(list(self.records.values())),
            self.rng.choice([*TASKS, "total"]),
        )
        self.count += 1
        record.rows[what] = self.rng.randrange(19) + self.count / 1000, self.basis(record, what)
        self.write_rows()

    def extend(self):
        record = self.rng.choice(list(self.records.values()))
        record.extra_days = self.rng.choice([0, 1, 5])
        if "submitted" not in record.rows:
            record.rows["submitted"] = record.attempt.days_late, self.basis(record, "submitted")
        self.write_rows()

    def confirm(self):
        id, record = self.rng.choice(list(self.records.items()))
        assert command("confirm", self.out, id).exit_code == 0
        record.rows = {k: (value, self.basis(record, k)) for k, (value, _) in record.rows.items()}

    def write_rows(self):
        overrides, extensions = ["student,task,score"], ["student,days,submitted"]
        for id, record in self.records.items():
            for what, (value, _) in record.rows.items():
                if what == "submitted":
                    extensions.append(f"{id},{record.extra_days},2027-03-0{4 + value}")
                else:
                    overrides.append(f"{id},{TASKS.get(what, what)},{value}")
        files = {"overrides.csv": overrides, "extensions.csv": extensions}
        write_files(self.out, {name: "\n".join(lines) for name, lines in files.items()})

    def expected(self, record):
        """The grade out of 20, or None if the student must be held."""
        if any(basis != self.basis(record, what) for what, (_, basis) in record.rows.items()):
            return None
        rows, full = {k: value for k, (value, _) in record.rows.items()}, sum(self.points.values())
        score = sum(rows.get(name, record.work[name][0] * self.points[name]) for name in TASKS)
        if "total" in rows:
            return rows["total"] * 20 / full
        if record.attempt.days_late and "submitted" not in rows and score > full / 10:
            return None
        days = max(rows.get("submitted", record.attempt.days_late) - record.extra_days, 0)
        return max(score - days * full / 10, 0) * 20 / full

    def export(self):
        upload = self.folder / "upload.csv"
        done = command("export", self.out, "--to", "canvas", "--points", 20, "--out", upload)
        assert done.exit_code == 0, done.output
        grades = {row[1]: row[3] for row in csv.reader(upload.read_text().splitlines())}
        for id, record in self.records.items():
            if (expected := self.expected(record)) is None:
                assert id not in grades
                assert id in done.output
            else:
                assert float(grades[id]) == pytest.approx(expected, abs=0.006), id


STEPS = "resubmit older_download mend override extend confirm change_points change_seed download"


@pytest.mark.parametrize("seed", range(int(os.environ.get("TERMS", 2 if FULL else 1))))
def test_every_exported_grade_is_the_models_or_is_held(tmp_path, seed):
    term = Term(tmp_path, seed)
    for step in term.rng.sample(STEPS.split() * 2, 18):
        getattr(term, step)()
        term.export()


def test_added_sequences_stay_for_a_regrade_of_one(tmp_path):
    picky = with_body("probability", "assert 'GATTACAGATTACA' not in ''.join(sequence)")
    write_files(
        tmp_path, {"mine.fa": ">a\nGATTACAGATTACA", "class/s02/markov.py": RIGHT["markov.py"]}
    )
    work, out = write_files(tmp_path / "class/s01", picky), tmp_path / "out"
    first = grade("markov_chains", tmp_path / "class", out=out, sequences=tmp_path / "mine.fa")
    (tmp_path / "mine.fa").unlink()
    assert first.results.students[0].score < 100
    assert grade("markov_chains", work, out=out).changes == ()
    assert grade("markov_chains", work, out=out, sequences="").results.students[0].score == 100


def test_an_earlier_releases_folder_holds_whoever_is_left_on_the_old_scale(tmp_path):
    out = write_files(tmp_path / "out", {"overrides.csv": "student,task,score\ns01,total,12"})
    shutil.copy(Path(__file__).parents[1] / "results/format-1.json", out / "results.json")
    name = json.loads((out / "results.json").read_text())["assignment"]
    settings = write_files(tmp_path / name, {"assignment.toml": SETTINGS.format(9, 9, seed=1)})
    students = grade(settings, write_files(tmp_path / "s03", RIGHT), out=out).results.students
    assert [(each.status, each.score) for each in students] == [
        ("needs_review", None),
        ("missing", None),
        ("graded", 18),
    ]
    assert "another version of the assignment" in students[0].attention[-1]
