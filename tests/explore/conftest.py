from pathlib import Path

import pytest
from click.testing import CliRunner

from grader.cli.main import main


@pytest.fixture
def grader(tmp_path, monkeypatch):
    """Runs a command in an empty folder, after writing `files` there."""
    monkeypatch.chdir(tmp_path)

    def run(command, files=None, status=0):
        for name, text in (files or {}).items():
            Path(name).write_text(text, encoding="utf-8")
        result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        if status == 0 and "--format" not in command:
            assert max(map(len, result.stdout.splitlines())) <= 80
        result.rows = [line.split() for line in result.stdout.splitlines()]
        return result

    return run
