"""How to start an interpreter that knows nothing of ours, and which libraries it may use."""

from __future__ import annotations

import json
import os
import re
import sys
import sysconfig
from collections.abc import Collection
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from grader.core.run.program import Program, text_of

# The permitted packages, each with the modules that are loaded before the clock starts.
PACKAGES = {
    "numpy": ["numpy", "numpy.random", "numpy.linalg"],
    "scipy": ["numpy.random", "scipy.linalg", "scipy.special"],
    "Bio": ["numpy.random", "Bio.Seq", "Bio.SeqIO"],
}
GRADER = Path(__file__).parents[2]

_NOT_LIBRARY = ("site-packages", "dist-packages", "test", "idlelib", "ensurepip", "config-")


def packages_named_in(program: Program) -> frozenset[str]:
    texts = [text_of(source).replace("%pylab", "numpy") for source in program.sources.values()]
    texts += [each.adapter for each in program.wanted]
    # "Biology" in a comment must not load Biopython.
    mentions = ((package, text) for text in texts for package in PACKAGES if package in text)
    return frozenset(package for package, text in mentions if re.search(rf"{package}\b", text))


@cache
def libraries() -> dict[str, str]:
    """The file or folder of each top-level module that student code may import."""
    found = {
        path.name.removesuffix(".py"): str(path)
        for path in Path(sysconfig.get_path("stdlib")).iterdir()
        if (path.suffix == ".py" or os.path.exists(path / "__init__.py"))
        and not path.name.startswith(_NOT_LIBRARY)
        and path.name != "sitecustomize.py"
    }
    for package in PACKAGES:
        spec = find_spec(package)
        if spec and spec.origin:
            found[package] = str(Path(spec.origin).parent)
    return found


@cache
def readable() -> list[str]:
    """Every file and folder that importing those modules reads."""
    paths = [Path(location) for location in libraries().values()]
    paths += [path.with_suffix(".libs") for path in paths if path.name in PACKAGES]
    paths.append(Path(sysconfig.get_path("stdlib"), "__pycache__"))
    paths += [Path(entry) for entry in sys.path if entry.endswith("lib-dynload")]
    paths = [path for path in paths if path.exists()]
    # An installer may fill a package's folder with links into its cache.
    linked = [path / "__init__.py" for path in paths if path.name in PACKAGES]
    targets = [path.resolve().parent for path in linked if path.is_symlink()]
    paths += [*targets, *(path.with_suffix(".libs") for path in targets)]
    return [str(path) for path in paths if path.exists()]


def command(module: str, packages: Collection[str], **settings: Any) -> list[str]:
    """The command that runs `main(settings)` of one of our modules in a clean interpreter."""
    own = [str(GRADER.parent), *filter(None, map(_folder_of, ["landlock", "pyseccomp"]))]
    settings |= {
        "grader_path": own,
        "libraries": {name: libraries()[name] for name in PACKAGES if name in libraries()},
        "preload": [name for package in sorted(packages) for name in PACKAGES[package]],
    } | settings
    program = (
        "import sys; sys.path[:] = filter(None, sys.path); import json;"
        "settings = json.loads(sys.argv[1]); sys.path += settings['grader_path'];"
        f"import {module}; {module}.main(settings)"
    )
    # A virtual environment's own executable may be a launcher, which would hide the process.
    python = getattr(sys, "_base_executable", sys.executable)
    return [python, "-s", "-S", "-X", "utf8", "-c", program, json.dumps(settings)]


@cache
def _folder_of(module: str) -> str:
    spec = find_spec(module)
    if spec is None or spec.origin is None:
        return ""
    return str(Path(spec.origin).parents[1 if spec.submodule_search_locations else 0])


def environment() -> dict[str, str]:
    needed = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")
    single = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "MALLOC_ARENA_MAX")
    return {
        **{name: os.environ[name] for name in needed if name in os.environ},
        **dict.fromkeys(single, "1"),
        "VECLIB_MAXIMUM_THREADS": "1",
        "MALLOC_TRIM_THRESHOLD_": "8000000",  # memory handed back would soon be faulted in again
        "PYTHONHASHSEED": "0",
    }
