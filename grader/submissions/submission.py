"""What one student handed in."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from grader.core.written import documents, is_document
from grader.platforms.people import Person


@dataclass(frozen=True, kw_only=True)
class Submission(Person):
    # Files that may hold an answer (code, notebooks, sheets, documents), by relative POSIX path.
    files: Mapping[str, bytes] = field(default_factory=dict)
    other_files: tuple[str, ...] = ()
    # Without a zone, this is the course's local time.
    submitted_at: datetime | None = None
    # Orders one student's attempts where the platform gives no time. Larger is later.
    attempt_number: int | None = None
    marked_late: bool = False
    # The submission's name in the download; platforms want feedback back under it.
    origin: str = ""
    notes: tuple[str, ...] = ()
    # Why it cannot be graded until the instructor has looked.
    problem: str = ""
    missing: bool = False

    @property
    def content_hash(self) -> str:
        digest = hashlib.sha256()
        for path, content in sorted(self.files.items()):
            digest.update(f"{path!a}{len(content)}:".encode() + content)
        return digest.hexdigest()

    def without_answers_to(self, questions: Collection[str]) -> "Submission":
        """The code alone. A person reads the documents, so none of them holds a grade."""
        writing = documents(self.files, questions)
        return replace(
            self,
            files={path: each for path, each in self.files.items() if path not in writing},
            other_files=tuple(p for p in self.other_files if not (questions and is_document(p))),
        )
