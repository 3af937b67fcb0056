import json
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient

from grader.core.atomic import zipped
from grader.core.selfcheck.kernel import standing
from tests.handout.student import put, python
from tests.submitting import RIGHT, graded, task_of

STUB = "raise NotImplementedError"
PRODUCT = """p = self.start_probability(sequence[0])
    for i in range(1, len(sequence)):
        p *= self.transitions[sequence[i - 1]].get(sequence[i], 0)
    return p"""


def test_a_student_slips_mends_and_packs_in_a_real_kernel(chains, examiner, tmp_path):
    # As in Colab: the notebook, with the zip beside it.
    put(tmp_path, {"chains.zip": zipped({f"chains/{name}": each for name, each in chains.items()})})
    notebook = nbformat.reads(chains["notebook.ipynb"].decode(), as_version=4)
    nbformat.validate(notebook)
    cell = next(each for each in notebook.cells if each.source.startswith("def probability("))
    stub = cell.source
    client = NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}, timeout=60)
    client.km = client.create_kernel_manager()
    client.km.transport, client.km.ip = "ipc", str(tmp_path.parent / "kernel")

    def run(code):
        notebook.cells.append(nbformat.v4.new_code_cell(code))
        outputs = client.execute_cell(notebook.cells[-1], len(notebook.cells) - 1).outputs
        notebook.cells.pop()
        return " ".join("".join(each.data["text/plain"] for each in outputs).split())

    def checked(body):
        cell.source = stub.replace(STUB, body)
        run(cell.source)
        return run('check("probability")')

    with client.setup_kernel():
        for each in notebook.cells[: notebook.cells.index(cell) + 1]:
            if each.cell_type == "code":
                run(each.source)
        assert "still to do" in run('check("probability")')
        assert "Did you mean 'probability'" in run('check("probabilty")')
        slipped = checked(PRODUCT.replace("p *=", "p +="))
        assert "p += self.transitions" in slipped
        assert "an operator" in slipped
        assert "p *=" not in slipped
        checked(PRODUCT)
        run(next(each.source for each in notebook.cells if "class MarkovChain" in each.source))
        assert "Run its cell" in run('check("probability")')
        assert "25 / 25" in checked(PRODUCT)
        assert "probability is not in the saved notebook" in run("pack()")
        nbformat.write(notebook, tmp_path / "chains" / "notebook.ipynb")
        said = run("pack()")
    assert "Hand in" in said
    assert "Total 25 / 100" in said
    with zipfile.ZipFile(tmp_path / "chains" / "submission.zip") as archive:
        student = graded(examiner, {name: archive.read(name) for name in archive.namelist()})
    assert (student.score, student.notes, student.attention) == (25, (), ())


def test_the_untouched_notebook_costs_work_in_files_nothing(chains, examiner):
    slipped = RIGHT["markov.py"].replace("p *= ", "p += ")
    student = graded(examiner, {"markov.py": slipped, "notebook.ipynb": chains["notebook.ipynb"]})
    assert (student.score, student.notes) == (87.5, ())
    assert task_of(student, ".probability").lines[0].file == "markov.py"


def test_every_method_has_its_cell_and_its_check(chains):
    cells = ["".join(each["source"]) for each in json.loads(chains["notebook.ipynb"])["cells"]]
    assert not any("from markov import" in each for each in cells)
    for method in ("probability", "log_probability", "log_odds", "sample"):
        at = cells.index(f'check("{method}")')
        assert cells[at - 1].endswith(f"{STUB}\n\n\nMarkovChain.{method} = {method}")


@pytest.mark.parametrize(
    ("history", "kept"),
    [
        (["def f(): 1", "check('f')", "def f(): 2", "def f(:"], [3]),
        (["def s(): 1\nA.s = s", "def s(): 2\nB.s = s"], [1, 2]),
        (["x = 1", "x += 1", "y = 1", "y = 2"], [1, 2, 4]),
    ],
)
def test_only_cells_whose_effect_stands_are_run_again(history, kept):
    assert list(standing(["", *history])) == kept


def test_check_py_needs_nothing_and_writes_the_page(folder):
    slipped = RIGHT["markov.py"].replace("p *= ", "p += ")
    put(folder, {"markov.py": slipped, "random.py": "raise SystemExit"})
    done = python(folder.parent, "-S", str(folder / "check.py"), "probability")
    assert done.returncode == 1
    page = (folder / "report.html").read_text()
    for text in (done.stdout, page):
        assert "p += self.a(" in text
        assert "p *=" not in text
