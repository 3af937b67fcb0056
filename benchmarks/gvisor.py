"""Grade the example class under gVisor, which has no Landlock, and compare with this machine.

python -m benchmarks.gvisor

Run it on Linux as root, with Debian's `runsc`. It exits with 1 if any mark differs.
"""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from grader.api import grade
from grader.sandbox.runner import open_runner

PROJECT = Path(__file__).parents[1]


def graded() -> dict[str, Any]:
    with open_runner() as runner:
        method = runner.method
    began = time.monotonic()
    students = grade("markov_hmm", PROJECT / "examples" / "class").results.students
    marks = {
        each.id: [each.status, each.score, [[t.score, list(t.mistakes)] for t in each.tasks]]
        for each in students
    }
    return {"method": method, "seconds": time.monotonic() - began, "marks": marks}


def main() -> None:
    if not shutil.which("runsc"):
        sys.exit("There is no runsc. Install it: apt-get install runsc")
    # First, so that a seed that is made now is the one that the sandbox finds.
    here = graded()
    # The sandbox sees this machine's files, and what it writes stays in its memory.
    command = ["runsc", "--network=none", "do", sys.executable, "-m", __spec__.name, "inside"]
    inside = json.loads(subprocess.check_output(command, cwd=PROJECT))
    for place, run in [("This machine", here), ("gVisor", inside)]:
        print(f"{place}: {run['method']}, {run['seconds']:.0f} s")
    differing = [id for id, marks in here["marks"].items() if inside["marks"].get(id) != marks]
    print(f"{len(differing)} of {len(here['marks'])} students differ", *differing)
    assert inside["method"] == "chroot"
    assert not differing


if __name__ == "__main__":
    if sys.argv[1:] == ["inside"]:
        print(json.dumps(graded()))
    else:
        main()
