"""The docs name every command, tool, setting and host, and their links lead somewhere."""

import re
from dataclasses import fields

import click
import pytest

from memex import hosts
from memex.cli.main import memex
from memex.install import doctor
from memex.server.tool_list import TOOLS
from tests.support.programs import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


def visible(group):
    context = click.Context(group)
    commands = {name: group.get_command(context, name) for name in group.list_commands(context)}
    return {name: command for name, command in commands.items() if not command.hidden}


def test_the_reference_has_every_command_and_tool():
    reference = (DOCS / "reference.md").read_text()
    for name, command in visible(memex).items():
        rows = "\n".join(line for line in reference.splitlines() if re.search(rf"`memex {name}\b", line))
        assert rows, name
        for inner in visible(command) if isinstance(command, click.Group) else ():
            assert f"`{inner}`" in rows, f"{name} {inner}"
    assert [tool for tool in TOOLS if f"`{tool}`" not in reference] == []


@pytest.mark.parametrize("section", doctor.sections(), ids=lambda section: section.table)
def test_every_setting_is_on_the_page_that_the_settings_page_names(section):
    row = re.search(rf"`\[{section.table}\]`.*?\]\((.+?)\)", (DOCS / "settings.md").read_text())
    page = (DOCS / row[1]).read_text()
    assert [field.name for field in fields(section) if not re.search(rf"\b{field.name}\b", page)] == []


def test_every_host_has_a_row_and_a_page():
    assert [each for each in hosts.IDS if f"(hosts/{each}.md)" not in (DOCS / "hosts.md").read_text()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for file, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
