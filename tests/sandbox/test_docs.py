import dataclasses
import re
import subprocess
import sys

import pytest

from memex.access.settings import SandboxSettings
from memex.execute.settings import RunSettings
from memex.store.settings import LogSettings
from memex_sandbox import find_backend
from tests.support.programs import ROOT

PAGE = (ROOT / "docs/sandbox.md").read_text()


def test_every_row_of_the_enforcement_table_names_a_test_that_exists():
    rows = PAGE.split("| Test in `tests/sandbox/` |\n")[1].split("\n\n")[0].splitlines()[1:]
    tests = "".join(path.read_text() for path in (ROOT / "tests/sandbox").glob("test_*.py"))
    assert rows
    for row in rows:
        assert f"def {row.split('`')[-2]}(" in tests, row


def test_every_setting_is_documented():
    for section in (RunSettings, SandboxSettings, LogSettings):
        for field in dataclasses.fields(section):
            assert re.search(rf"[` ]{field.name}`", PAGE), field.name


@pytest.mark.skipif(not find_backend(), reason="no back end works here")
def test_the_python_example_runs(project):
    (project / "listed").touch()
    example = PAGE.split("```python\n")[1].split("```")[0]
    assert "listed" in subprocess.check_output([sys.executable, "-c", example], text=True)
