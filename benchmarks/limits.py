"""Inputs far past each kind of limit, with the command held to 2 GB and 30 s of CPU.

python -m benchmarks.limits
"""

import gzip
import io
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

from tabulate import tabulate

from benchmarks.timing import GRADER

MB = 2**20


def zipped(files: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def trials() -> Iterator[tuple[str, str, bytes, str, str]]:
    """A title, a file's name and content, the command, and what its refusal must say."""
    grade, solve = "grade markov_chains", "solve --model casino"
    bases = gzip.compress(b">a\n") + gzip.compress(b"1" * 100 * MB) * 50
    yield "5 GB of gzipped FASTA", "a.fa.gz", bases, f"{solve} a.fa.gz", "500,000,000 bytes"
    extra = f"{grade} s01.py --sequences a.fa"
    yield "50 Mb of --sequences", "a.fa", b">a\n" + b"A" * 50 * MB, extra, "2,000,000 symbols"
    yield "A model of 100 MB", "m.toml", b"#" * 100 * MB, "show m.toml", "10,000,000 bytes"
    yield "JSON a million deep", "m.json", b"[" * MB, "show m.json", "nested too deeply"
    rows = "".join(f"s{n} = {{ s{n} = 1 }}\n" for n in range(50_000))
    yield "50,000 states", "m.toml", f"[transitions]\n{rows}".encode(), "show m.toml", "500 states"
    ids = "".join(f"s{n}\n" for n in range(2_000_000))
    roster = f"{grade} s01.py --roster r.csv"
    yield "2 million students", "r.csv", f"id\n{ids}".encode(), roster, "100,000"
    long = b'based_on = "markov_chains"\n[groups.a]\nlengths = [1_000_000_000]'
    yield "A length of a billion", "assignment.toml", long, "audit .", "1000000"
    sets = "sequences mystery_sequences --out sets --count 1000 --length 100000"
    yield "A set of 100 Mb", "unused", b"", sets, "symbols"
    nested = b""
    for _ in range(50):
        nested = zipped({"inner.zip": nested})
    for title, files in [
        ("Code of 500 MB", {"s01/markov.py": bytes(500 * MB)}),
        ("A notebook of 500 MB", {"s01/work.ipynb": bytes(500 * MB)}),
        ("50,000 files", {f"s01/{n}.py": b"" for n in range(50_000)}),
        ("Folders 5,000 deep", {"s01/" + "a/" * 5000 + "markov.py": b""}),
        ("Zips 50 deep", {"s01/work.zip": nested}),
    ]:
        download = zipped({**files, "s02/markov.py": b"class MarkovChain: pass"})
        yield title, "class.zip", download, f"{grade} class.zip", "1 graded, 1 needs review"


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (2048 * MB, 2048 * MB))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def main() -> None:
    rows = []
    for title, name, content, command, refusal in trials():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, name).write_bytes(content)
            Path(folder, "s01.py").write_text("class MarkovChain: pass")
            began = perf_counter()
            ran = subprocess.run(
                [*GRADER, *command.split()], cwd=folder, capture_output=True, preexec_fn=cap
            )
        said = (ran.stdout + ran.stderr).decode()
        if refusal not in said or "Traceback" in said:
            sys.exit(f"{title}: {said}")
        rows.append((title, f"{perf_counter() - began:.1f} s", ran.returncode))
    print(tabulate(rows, ["Input", "Refused in", "Exit status"], "github"))


if __name__ == "__main__":
    main()
