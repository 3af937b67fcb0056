"""How many disguised copies are listed, and how fast: `python -m benchmarks.copies`."""

import argparse
import ast
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from tabulate import tabulate

from benchmarks.copy_trees import Files, member
from benchmarks.disguises import DISGUISES, disguised
from grader.assignment.assignment import load_assignment
from grader.code.examiner import Examiner
from grader.sandbox.runner import open_runner
from grader.similarity.compare import similar_work
from tests.submitting import graded, write_files

HERE = Path(__file__).parent
ASSIGNMENT = load_assignment("markov_hmm")
HONEST = {
    folder.name: {path.stem: path.read_text() for path in sorted(folder.glob("*.py.txt"))}
    for folder in sorted((HERE / "solutions").glob("s*"))
}
PEERS = ["copydetect", "compare50"]
Class = dict[str, Files]
Pair = frozenset[str]


def rounds(disguise: str, copies: int, seed: int) -> Iterator[tuple[Class, set[Pair]]]:
    """Classes where a few students hand in a copy, until each solution has been a source."""
    rng = random.Random(f"{seed} {disguise}")
    order = rng.sample(sorted(HONEST), len(HONEST))
    for at in range(0, len(order), copies):
        sources = order[at : at + copies]
        copiers = rng.sample([each for each in order if each not in sources], len(sources))
        pairs = list(zip(sources, copiers, strict=True))
        planted = {b: disguised(disguise, HONEST[a], HONEST[b], rng) for a, b in pairs}
        yield HONEST | planted, set(map(frozenset, pairs))


def listed(works: Class) -> set[Pair]:
    """Every two students who stand in the same entry."""
    content = {who: {n: text.encode() for n, text in each.items()} for who, each in works.items()}
    entries = similar_work(ASSIGNMENT, content)
    return {frozenset(pair) for entry in entries for pair in combinations(entry.ids, 2)}


def found_by_peers(environment: Path, works: Class, planted: set[Pair]) -> dict[str, int]:
    """How many planted pairs each peer ranks above every honest pair."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, template = Path(scratch, "class"), Path(scratch, "template")
        for who, files in works.items():
            write_files(folder / who, files)
        write_files(template, {name: ASSIGNMENT.stubs[name] for name in ("markov.py", "hmm.py")})
        command = [environment / "bin/python", HERE / "copy_peers.py", folder, template]
        answer = json.loads(subprocess.check_output(command))
    found = {}
    for peer in PEERS:
        scores = [(frozenset((a, b)), score) for a, b, score in answer[peer] if a != b]
        honest = max(score for pair, score in scores if pair not in planted)
        found[peer] = len({pair for pair, score in scores if score > honest})
    return found


def print_table(copies: int, seed: int, peers: Path | None) -> None:
    tools, rows = ["Ours", *(PEERS if peers else [])], []
    for disguise in DISGUISES:
        found, honest = Counter(), set()
        for works, planted in rounds(disguise, copies, seed):
            pairs = listed(works)
            found["Ours"] += len(pairs & planted)
            honest |= pairs - planted
            if peers:
                found.update(found_by_peers(peers, works, planted))
        rows.append([disguise, len(honest), *(f"{found[t] / len(HONEST):.0%}" for t in tools)])
    rows.append(["No copy", len(listed(HONEST))])
    print(f"{len(HONEST)} students, {copies} copies a round, each solution copied once")
    print(tabulate(rows, ["Disguise", "Honest\npairs\nlisted", *tools]))


def mixed_class(size: int, rng: random.Random) -> Class:
    """Work to time, not to run: each method comes from a solution drawn at random."""
    owners = {"markov.py": "MarkovChain", "hmm.py": "HMM"}
    works: Class = {f"s{number}": {} for number in range(size)}
    for name, owner in owners.items():
        trees, versions = [ast.parse(files[name]) for files in HONEST.values()], {}
        for tree in trees:
            for each in member(tree, owner).body:
                if f"{owner}.{getattr(each, 'name', '')}" in ASSIGNMENT.points:
                    versions.setdefault(each.name, []).append(each)
        for files in works.values():
            tree = rng.choice(trees)
            body = member(tree, owner).body
            body[:] = [rng.choice(versions.get(getattr(e, "name", ""), [e])) for e in body]
            files[name] = ast.unparse(tree)
    return works


def print_times(sizes: list[int], seed: int) -> None:
    for size in sizes:
        works = mixed_class(size, random.Random(seed))
        clock, cpu = time.perf_counter(), time.process_time()
        listed(works)
        clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
        print(f"{size} students: {clock:.1f} s, {cpu:.1f} s of CPU")


def check(copies: int, seed: int) -> None:
    """Stop unless every solution and every planted copy scores 100."""
    works = {("Honest", who): files for who, files in HONEST.items()}
    for disguise in DISGUISES:
        for planted, _ in rounds(disguise, copies, seed):
            for who, files in planted.items():
                if files is not HONEST[who]:
                    works[disguise, who, len(works)] = files
    with open_runner() as runner:
        examiner = Examiner(ASSIGNMENT, runner)
        wrong = [key for key, files in works.items() if graded(examiner, files).score != 100]
    if wrong:
        sys.exit(f"Not 100: {wrong}")
    print(f"All {len(works)} score 100")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--copies", type=int, default=4, help="planted in each round")
    parser.add_argument("--peers", type=Path, help="a venv with copydetect and compare50")
    parser.add_argument("--check", action="store_true", help="first grade every copy")
    parser.add_argument("--sizes", type=int, nargs="*", default=[500, 5000], help="to time")
    options = parser.parse_args()
    if options.check:
        check(options.copies, options.seed)
    print_table(options.copies, options.seed, options.peers)
    print_times(options.sizes, options.seed)


if __name__ == "__main__":
    main()
