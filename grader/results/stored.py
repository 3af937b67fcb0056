"""results.json: from values to text and back."""

import json
from pathlib import Path

import msgspec

from grader.errors import InputError
from grader.results.model import FORMAT, Results

RESULTS_FILE = "results.json"


def to_json(results: Results) -> str:
    """One line for each student, so that grep and diff are of use."""
    # msgspec's own JSON refuses the lone surrogates that a file name or an exception may hold.
    content = msgspec.to_builtins(results)
    students = ",\n".join(map(json.dumps, content.pop("students")))
    return f'{json.dumps(content)[:-1]}, "students": [\n{students}\n]}}\n'


def read_results(path: Path) -> Results:
    """The results as they were stored."""
    try:
        content = json.loads(path.read_bytes())
        version = content.get("format") if isinstance(content, dict) else None
        if not isinstance(version, int) or version <= FORMAT:
            return msgspec.convert(content, Results)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(
            f"{path} is damaged, or is not a file of results: {error}. "
            "Put back a copy from the history folder beside it, or use another folder."
        ) from None
    raise InputError(
        f"{path} has format {version}, and this version reads up to format {FORMAT}. "
        "Upgrade markov-grader."
    )
