"""Time `grader solve` from start to exit, on one long record and on many short ones.

python -m benchmarks.solve [--scale 0.1]
"""

import argparse
import tempfile
from pathlib import Path
from random import Random

from tabulate import tabulate

from benchmarks.timing import GRADER, timed
from grader.assignment.fasta import read_fasta
from grader.assignment.models import ASSIGNMENTS

LONG, SHORT, MANY = 100_000_000, 200, 100_000
JOBS = [
    "--model cpg_plus --against cpg_minus",
    "--model plus_minus --bed out.bed",
    "--model cpg --bed out.bed",
]


def write_inputs(folder: Path, scale: float) -> dict[str, Path]:
    """Files made of random stretches of the human records."""
    files = sorted((ASSIGNMENTS / "sequences").glob("*.fa"))
    human = "".join(record.sequence for path in files for record in read_fasta(path))
    rng = Random(0)

    def lines(length: int) -> str:
        start = rng.randrange(len(human) - length)
        return "".join(
            human[at : min(at + 60, start + length)] + "\n"
            for at in range(start, start + length, 60)
        )

    long, many = folder / "long.fa", folder / "many.fa"
    with long.open("w") as stream:
        stream.write(">long\n")
        stream.writelines(lines(10_000) for _ in range(int(LONG * scale) // 10_000))
    with many.open("w") as stream:
        stream.writelines(f">r{number}\n{lines(SHORT)}" for number in range(int(MANY * scale)))
    return {
        "FOS, 6 kb": ASSIGNMENTS / "sequences" / "human_fos.fa",
        f"1 x {LONG * scale / 1e6:g} Mb": long,
        f"{MANY * scale:,.0f} x {SHORT} b": many,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="a factor on the inputs' sizes")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = write_inputs(folder, parser.parse_args().scale)
        rows = [
            [
                title,
                job.removesuffix(" out.bed"),
                *timed([*GRADER, "solve", fasta, *job.split()], folder),
            ]
            for title, fasta in inputs.items()
            for job in JOBS
        ]
    headers = ["input", "options", "wall s", "CPU s", "MB"]
    print(tabulate(rows, headers, floatfmt=("", "", ".1f", ".1f", ".0f")))


if __name__ == "__main__":
    main()
