"""Print how copydetect and compare50 score each pair: `copy_peers.py CLASS TEMPLATE`.

It runs in the peers' own environment, with their default settings.
"""

import json
import sys
from itertools import product
from pathlib import Path

import compare50
from compare50 import _api, _data, passes
from copydetect import CopyDetector


def by_copydetect(folder: Path, template: Path) -> list[tuple[str, str, float]]:
    """Its report's order: the share of one file that is found in another."""
    detector = CopyDetector(
        [str(folder)], boilerplate_dirs=[str(template)], extensions=["py"], silent=True
    )
    detector.run()
    tests, references = enumerate(detector.test_files), enumerate(detector.ref_files)
    return [
        (Path(a).parent.name, Path(b).parent.name, float(detector.similarity_matrix[i, j, 0]))
        for (i, a), (j, b) in product(tests, references)
    ]


def by_compare50(folder: Path, template: Path) -> list[tuple[str, str, float]]:
    """Its command's order, which is that of its first pass."""
    preprocessor = _data.Preprocessor(passes.structure.preprocessors)

    def submission(path):
        names = [each.name for each in sorted(path.glob("*.py"))]
        return compare50.Submission(path, names, preprocessor=preprocessor)

    works = list(map(submission, sorted(folder.iterdir())))
    _api.Executor = _api.FauxExecutor
    with _api.progress_bar("", disable=True):
        given = set(submission(template).files)
        scores = _api.rank(works, [], given, passes.structure, n=len(works) ** 2)
    return [(each.sub_a.path.name, each.sub_b.path.name, float(each.score)) for each in scores]


if __name__ == "__main__":
    paths = list(map(Path, sys.argv[1:]))
    print(json.dumps({"copydetect": by_copydetect(*paths), "compare50": by_compare50(*paths)}))
