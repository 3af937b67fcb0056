"""The whole Gradescope trial: build from an installed copy, run setup.sh, grade without Landlock.

python -m benchmarks.gradescope [--python3 PATH] [ASSIGNMENT ...]

Run it on Linux as root. setup.sh downloads a Python and the libraries into a scratch folder.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from tabulate import tabulate

from grader.assignment.assignment import Assignment, load_assignment, python_files
from grader.assignment.interface import wanted_classes
from grader.audit.trials import SOLUTIONS
from grader.grading import grade
from tests.gradescope.container import Container

PROJECT = Path(__file__).parents[1]
CONTAINER_MB, TIMEOUT_SECONDS = 768, 600
RUNAWAYS = {
    "loops": "while True: pass",
    "eats memory": "import scipy, Bio; kept = []\n    while True: kept.append(b'x' * 10**6)",
}
Trial = tuple[str, dict[str, str], float | None]


def install(scratch: Path) -> dict[str, str]:
    """The environment in which `grader` is an installed copy, with no checkout at hand."""
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target"]
    subprocess.run([*pip, scratch / "installed", PROJECT], check=True)
    return {**os.environ, "PYTHONPATH": str(scratch / "installed")}


def unpack(name: str, scratch: Path, installed: dict[str, str]) -> Container:
    command = [scratch / "installed" / "bin" / "grader", "gradescope", name, "--out", f"{name}.zip"]
    subprocess.run(command, cwd=scratch, env=installed, check=True, stdout=subprocess.DEVNULL)
    return Container(scratch / name, scratch / f"{name}.zip")


def set_up(container: Container, python3: Path) -> None:
    started = time.monotonic()
    image = {**os.environ, "PATH": f"{python3.parent}:/usr/bin:/bin"}

    def system_python() -> bytes:
        return subprocess.check_output("python3 -V; python3 -m pip freeze", shell=True, env=image)

    before = system_python()
    log = subprocess.check_output(["bash", container.root / "setup.sh"], env=image, text=True)
    assert system_python() == before, "setup.sh changed the system's python3"
    print(f"From {before.decode().splitlines()[0]}: {log.splitlines()[-1]}")
    print(f"setup.sh took {time.monotonic() - started:.0f} s.\n", flush=True)


def trials(assignment: Assignment) -> Iterator[Trial]:
    """A label, the files, and the score that they must get."""
    full = sum(assignment.points.values())
    for style in ("dicts", "arrays"):
        yield f"right, {style}", python_files(SOLUTIONS[style]), full
    last, points = list(assignment.points.items())[-1]  # no other method calls it
    for label, body in RUNAWAYS.items():
        yield f"one method {label}", broken(assignment, [last], body), full - points
        yield f"every method {label}", broken(assignment, list(assignment.points), body), 0
    if assignment.name == "markov_hmm":
        folder = PROJECT / "examples" / "class"
        for student in grade(assignment.name, folder).results.students:
            yield f"example {student.id}", python_files(folder / student.id), student.score


def broken(assignment: Assignment, tasks: list[str], body: str) -> dict[str, str]:
    files = python_files(SOLUTIONS["dicts"])
    for task in tasks:
        file = next(
            each.file for each in wanted_classes(assignment) if task.startswith(f"{each.name}.")
        )
        files[file] += f"\ndef runaway(*given, **named):\n    {body}\n{task} = runaway\n"
    return files


@contextmanager
def half_a_core() -> Iterator[None]:
    """What starts inside shares one core with a busy loop."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(cores)])
    rival = subprocess.Popen([sys.executable, "-c", "while True: pass"], start_new_session=True)
    try:
        yield
    finally:
        rival.kill()
        rival.wait()
        os.sched_setaffinity(0, cores)


def measure(container: Container) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds, and the peak in MB of all its processes' resident memory.

    Shared pages count once for each process, so the peak errs on the high side.
    """
    cores = os.sched_getaffinity(0)
    with half_a_core():
        started, before, peak = time.monotonic(), children_cpu(), 0
        process = container.start(without=["landlock_create_ruleset"])
        os.sched_setaffinity(0, cores)
        while process.poll() is None:
            with suppress(psutil.Error):
                top = psutil.Process(process.pid)
                family = [top, *top.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.02)
        log = process.communicate()[0]
        assert process.returncode == 0 and "isolation: chroot" in log, log
        return time.monotonic() - started, children_cpu() - before, peak / 2**20


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def try_assignment(container: Container, assignment: Assignment) -> None:
    rows = []
    for label, files, expected in trials(assignment):
        container.submit(files)
        wall, cpu, peak = measure(container)
        score = container.results().score
        assert score == expected, f"{label}: {score}, not {expected}"
        assert peak < CONTAINER_MB and wall < TIMEOUT_SECONDS, (label, peak, wall)
        rows.append([label, score, round(wall), round(cpu), round(peak)])
    print(tabulate(rows, [assignment.name, "score", "wall s", "CPU s", "peak MB"]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignments", nargs="*", default=["markov_hmm"], help="built-in names")
    parser.add_argument("--python3", type=Path, default="/usr/bin/python3", help="the image's own")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        installed = install(Path(folder))
        first, *others = [unpack(name, Path(folder), installed) for name in arguments.assignments]
        set_up(first, arguments.python3)
        for container in others:
            (container.root / "python").symlink_to(first.root / "python")
        for container in (first, *others):
            try_assignment(container, load_assignment(container.root.name))


if __name__ == "__main__":
    main()
