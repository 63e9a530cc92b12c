"""Finding, reading and editing code in the real Claude Code."""

import re

import pytest

from tests.index.source.files import write
from tests.support.claude_code import converse
from tests.support.programs import memex

pytestmark = pytest.mark.hosts

TAX = "import math\n\n\nclass Invoice:\n    def total_with_tax(self, rate):\n        return self.net * rate\n"


def test_a_symbol_is_found_read_and_edited_with_no_index_step(project):
    write(project, {"shop/billing.py": TAX, "shop/views.py": "def show(invoice):\n    invoice.total_with_tax(0.2)\n"})
    memex("setup", "install", "--platform", "claude-code")

    def read_it(shown):
        path, name = re.search(r"(\S+):\d+-\d+ method (\S+)", shown[0]).groups()
        return "memex_read", {"path": path, "symbol": name}

    def edit_it(shown):
        path, old = re.match(r"\[(\S+):\d+-\d+ \S+\]\n(.*)", shown[1], re.DOTALL).groups()
        new = old.replace("* rate", "* (1 + rate)")
        return "Edit", {"file_path": str(project / path), "old_string": old, "new_string": new}

    # Only Edit is allowed here: the install has approved search and read.
    script = [("memex_search", {"queries": ["where is total_with_tax defined?"]}), read_it, edit_it]
    conversation = converse(script, cwd=project, allow="Edit")
    assert conversation.failed == [False] * 3, conversation.shown
    assert (project / "shop/billing.py").read_text() == TAX.replace("* rate", "* (1 + rate)")
