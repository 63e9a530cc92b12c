"""memex's table goes into TOML however it is written, and comes out without a trace."""

import json
from pathlib import Path

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from memex.hosts.toml_edits import TomlFile

TABLE = ("mcp_servers", "memex")
COMMAND = '/Users/zoë/my "tools"/memex/bin/memex'
VALUES = {(*TABLE, "command"): COMMAND, (*TABLE, "args"): ["mcp"], (*TABLE, "env", "BY"): "codex"}
EDIT = TomlFile(Path("config.toml"), TABLE, VALUES, {("grace",): 5, (*TABLE, "timeout"): 60})
TOPS = [
    "#:schema ./schema.json\n",
    "# [mcp_servers.memex]\n\n",
    "grace = 9 # mine\n",
    'notes = """\n[mcp_servers.memex]\n"quoted" \\""" ""\n"""\n',
    "raw = '''it's ] # \\'''\n",
    "list = [ # ]\n  ['a]', {b = 1}],\n]\n",
    "when = 1979-05-27 07:32:00\n",
    "# café\n",
]
SERVERS = [
    "",
    "mcp_servers = {}\n",
    "mcp_servers = { }\n",
    'mcp_servers = {other = { command = "a, }" }} # inline\n',
    'mcp_servers = {\n  other = { command = "a" }, # one\n}\n',
    'mcp_servers.other.command = "a"\n',
    "[mcp_servers]\n",
    '[mcp_servers]\nother = { command = "a" }\n\n\n',
    '  [ "mcp_servers" . other ]\n  command = "a"\n',
]
TYPED = [
    "[mcp_servers.memex] # by hand\ncommand='memex'  # on PATH\ntimeout = 1\n",
    '[mcp_servers.memex]\ncommand = "uvx"\nargs = [\n "memex",\n]\n\n[mcp_servers.memex.env]\nA = "b"\n',
    '[mcp_servers.memex.env]\nA = "b"\n',
    'mcp_servers.memex.command = "memex"\n',
    'mcp_servers = { a = {}, memex = { command = "memex", env = {A = "b"} } }\n',
    '[mcp_servers]\nmemex = {command = "memex"}\nother = {}\n',
]
RESPACED = [SERVERS[4], TYPED[2], TYPED[4], TYPED[5]]
"""tomlkit leaves a space, a comma or an empty header different in these."""
TAILS = ["", "\n[tui]\nanimations = false\n", "[[skills.config]]\npath = 'a'\n[[skills.config]]\n# end\n"]


def loads(text):
    return tomlkit.parse(text).unwrap()


def without_ours(text):
    data = loads(text)
    servers = data.pop("mcp_servers", {})
    return {**data, "grace": data.get("grace", 5)}, {name: servers[name] for name in servers if name != "memex"}


@pytest.mark.parametrize("servers", SERVERS + TYPED)
@settings(max_examples=4)
@given(st.lists(st.sampled_from(TOPS), unique=True), st.sampled_from(TAILS), st.booleans(), st.booleans())
def test_install_then_uninstall_gives_back_every_byte(servers, tops, tail, crlf, unended):
    before = "".join([*tops, servers, tail]).removesuffix("\n" * unended).replace("\n", "\r\n" if crlf else "\n")
    memo = {}
    after = EDIT.apply(before, memo)
    ours = loads(after)["mcp_servers"]["memex"]
    assert (ours["command"], ours["args"], ours["env"]["BY"]) == (COMMAND, ["mcp"], "codex")
    assert ours["timeout"] == (1 if "timeout = 1" in before else 60)
    assert without_ours(after) == without_ours(before)
    assert "\r\n" not in before or after.count("\n") == after.count("\r\n")
    assert EDIT.apply(after, memo) == after
    restored = EDIT.revert(after, json.loads(json.dumps(memo)))
    assert loads(restored) == loads(before)
    assert restored == before or servers in RESPACED


@pytest.mark.parametrize("typed", TYPED)
def test_with_no_record_only_an_entry_that_install_wrote_is_taken_out(typed):
    assert EDIT.revert(typed, {}) == typed
    after = EDIT.revert(EDIT.apply(typed, {}), {})
    assert "memex" not in after
    assert without_ours(after) == without_ours(typed)


def test_what_the_host_writes_in_between_stays_but_for_its_part_of_our_table():
    memo = {}
    text = EDIT.apply('model = "a"\n', memo).replace('"a"', '"b"').replace("grace = 5", "grace = 7")
    text += '\n[mcp_servers.memex.tools.memex_execute]\napproval_mode = "approve"\n'
    text += '\n# Mine.\n[projects."/app"]\ntrust = true\n'
    assert EDIT.revert(text, memo) == 'grace = 7\nmodel = "b"\n\n# Mine.\n[projects."/app"]\ntrust = true\n'


def test_mixed_line_ends_stay_as_they_are():
    memo, before = {}, "a = 1\r\nb = 2\n[tui]\r\nc = 3\n"
    assert EDIT.revert(EDIT.apply(before, memo), memo) == before


def test_a_file_that_install_made_goes_again_even_after_a_move():
    memo = {}
    moved = TomlFile(EDIT.path, TABLE, {**VALUES, (*TABLE, "command"): "/new/memex/bin/memex"}, EDIT.defaults)
    text = moved.apply(EDIT.apply(None, memo), memo)
    assert COMMAND not in json.dumps(loads(text), ensure_ascii=False)
    assert moved.revert(text, memo) is None


@pytest.mark.parametrize(("text", "cause"), [("a = 1\nb = = 2\n", "line 2"), ("mcp_servers = 3\n", "must be a table")])
def test_a_broken_file_is_refused_with_the_place(text, cause):
    with pytest.raises(ValueError, match=cause):
        EDIT.apply(text, {})
