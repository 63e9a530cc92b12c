"""The docs name every command, option, tool, setting and host, and their links and paths lead somewhere."""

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


def options(command):
    yield from (each.opts for each in command.params if isinstance(each, click.Option) and not each.hidden)
    for inner in visible(command).values() if isinstance(command, click.Group) else ():
        yield from options(inner)


def test_every_option_is_on_some_page():
    named = {option for page in PAGES for option in re.findall(r"--[a-z-]+", page.read_text())}
    assert [spellings for spellings in options(memex) if named.isdisjoint(spellings)] == []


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_and_benchmarks_that_a_page_names_exist(page):
    text = page.read_text()
    paths = re.findall(r"`((?:memex|rules|sandbox|tests|fixtures|scripts|benchmarks|\.ci)/[^` ]*)`", text)
    paths += [f"benchmarks/{name}.py" for name in re.findall(r"-m benchmarks\.(\w+)", text)]
    assert [path for path in paths if not any(ROOT.glob(path))] == []
