import json
import re

import pytest

from memex import routing
from memex.errors import ConfigError
from memex.routing import Abilities, ExcludeSettings, route, route_fetch
from memex.routing.output_flow import Flow
from memex.routing.rulebook import load_rulebook
from memex.routing.triggers import WORD
from memex.shell import segments
from tests.support.programs import MEMEX, memex, memex_json

CHANGES, REPLACES, NEITHER = Abilities(), Abilities(replace_output=True), Abilities(change_input=False)
UNPROVEN = Abilities(rewrite_by_default=False)


def verdict(command, **options):
    return route(command, CHANGES, **options).verdict


def call_in(message):
    return json.loads(re.search(r"memex_fetch_and_index with (\{.*\})", message)[1])


@pytest.fixture
def own_rules(home):
    def write(text, encoding="utf-8"):
        file = home / ".config/memex/rules/commands/mine.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding=encoding)

    return write


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("auto", ["pass", "rewrite", "hint", "hint"]),
        ("rewrite", ["rewrite", "rewrite", "rewrite", "hint"]),
        ("hint", ["hint", "hint", "hint", "hint"]),
    ],
)
def test_the_mode_and_the_host_choose_the_means(configure, mode, expected):
    configure(f'[routing]\nmode = "{mode}"')
    assert [route("make", host).verdict for host in (REPLACES, CHANGES, UNPROVEN, NEITHER)] == expected


def test_an_unknown_mode_is_named(configure):
    configure('[routing]\nmode = "always"')
    with pytest.raises(ConfigError, match="mode must be"):
        route("make", CHANGES)


def test_a_project_may_exclude_but_not_choose_the_mode(project, configure):
    configure('[exclude]\ncommands = ["make"]')
    (project / ".memex.toml").write_text('[routing]\nmode = "hint"\n[exclude]\ncommands = ["pytest"]')
    assert [verdict(command, root=project) for command in ("make", "pytest", "tox")] == ["pass", "pass", "rewrite"]


def test_a_block_gives_the_exact_call_and_the_way_through():
    blocked = route("curl -s 'https://a.example/b?c=\"1\"&d=é'", CHANGES)
    assert call_in(blocked.message) == {"url": 'https://a.example/b?c="1"&d=é'} == {"url": blocked.url}
    assert "Repeating this command lets it through" in blocked.message


def test_the_fetch_tools_question_is_carried_into_the_call():
    message = route_fetch("https://a.example/b", "What is\nthe limit?").message
    assert call_in(message) == {"url": "https://a.example/b", "queries": ["What is the limit?"]}


@pytest.mark.parametrize(
    "url",
    [
        "http://localhost:3000",
        "http://10.0.0.1/",
        "http://127.1/",
        "https://me:pw@a.example",
        "ftp://a.example",
        "",
        "http://[",
    ],
)
def test_the_fetch_tool_passes_where_memex_cannot_stand_in(url):
    assert route_fetch(url).verdict == "pass"


@pytest.mark.parametrize(
    ("setting", "excluded", "other"),
    [
        ('commands = ["npm test"]', "cd web && sudo /usr/bin/npm test -- -x", "npm run build"),
        ('commands = ["make *-docs"]', "make api-docs", "make all"),
        ('domains = ["corp.example"]', "curl https://wiki.corp.example/a", "curl https://notcorp.example/a"),
        ('domains = ["https://corp.example/"]', "wget -O- corp.example", "curl https://a.example/corp.example"),
        ('paths = ["vendor"]', "grep -r a lib/vendor/x", "grep -r a lib"),
        ('paths = ["lib/gen/"]', "cd lib && find gen", "find gen"),
        ('paths = ["*.csv"]', "cat data/a.csv", "cat data/a.log"),
        ('paths = ["~/logs"]', "cat ~/logs/a.log", "cat logs/a.log"),
    ],
)
def test_exclusions(configure, project, setting, excluded, other):
    configure(f"[exclude]\n{setting}")
    assert verdict(excluded, root=project) == "pass" != verdict(other, root=project)


def test_an_excluded_domain_passes_the_fetch_tool(configure):
    configure('[exclude]\ndomains = ["corp.example"]')
    assert route_fetch("https://wiki.corp.example").verdict == "pass"
    assert not ExcludeSettings().excludes_domain("https://wiki.corp.example")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_rule_adds_a_flood_and_its_trigger(own_rules, encoding):
    assert verdict("acme dump") == "pass"
    own_rules('[[rule]]\nname = "acme"\ncommands = ["acme dump"]\nunless = ["--brief"]', encoding)
    assert [verdict(command) for command in ("acme dump", "acme dump --brief", "acme")] == ["rewrite", "pass", "pass"]
    assert "acme" in routing.trigger_programs()


@pytest.mark.parametrize("kind", ["pass", "hint", "block"])
def test_a_users_rule_comes_before_the_built_in_ones(own_rules, kind):
    own_rules(f'[[rule]]\nname = "mine"\ncommands = "make world"\nverdict = "{kind}"\nadvice = "Build one target."')
    found = route("make world", CHANGES)
    assert (found.verdict, found.rule, "Build one target." in found.message) == (kind, "mine", kind != "pass")
    assert verdict("make all") == "rewrite"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("version = 2", "memex upgrade"),
        ('version = "1"', "must be a whole number"),
        ("[[rule]", "cannot be read as TOML"),
        ('[rule]\nname = "a"', r"written as \[\[rule\]\]"),
        ('[[rule]]\nname = "a"', "`commands` are needed"),
        ('[[rule]]\nname = "a"\ncommands = ["a"]\nunles = ["-q"]', "`unles` is not one of"),
        ('[[rule]]\nname = "a"\ncommands = ["a"]\nargs = "("', "not a regular expression"),
        ('[[rule]]\nname = "a"\ncommands = ["a"]\nverdict = "deny"', "`verdict` must be"),
        ('[[rule]]\nname = "a"\ncommands = ["a*"]', "Give it `triggers`"),
    ],
)
def test_a_faulty_rule_file_is_named_with_its_fault(own_rules, text, fault):
    own_rules(text)
    with pytest.raises(ConfigError, match=rf"mine\.toml.*{fault}"):
        route("make", CHANGES)


@pytest.mark.parametrize(
    "command",
    [
        "ls -la",
        "git status",
        "git diff",
        "git add -A",
        "cat app.py",
        "sed -n 1,9p a.ts",
        "python3 app.py",
        "docker images",
    ],
)
def test_everyday_commands_hold_no_trigger_word(command):
    assert routing.trigger_programs().keys().isdisjoint(WORD.findall(command))


@pytest.mark.parametrize(
    "command",
    [
        *["cat app.py", "cat Makefile", "head -n 300 a.ts", "sed -n 100,900p build.log", "cd lib && git diff HEAD~3"],
        *["nl -ba a.c | sed -n 1,400p", "git show HEAD:a.py | head -500", "git --no-pager diff | cat", "cat <a.py"],
        *["pytest; cat a.py", 'for f in *.py; do cat "$f"; done', "bash -c 'cat a.py'", "cat a.log b.py"],
        *['grep -n "" a.py', "unzip -p a.whl pkg/a.py"],
    ],
)
def test_source_and_diffs_are_wanted_exactly(command):
    assert routing.wants_exact_text(command)


@pytest.mark.parametrize(
    "command",
    [
        *["cat build.log", "cat yarn.lock", "head -5000 a.csv", "cat dist/a.min.js", "cat /var/log/messages"],
        *["pytest | head -900", "cat a.py | python", "cat a.py >b.py; make", "git log -p", "grep -rn a .", "cat 'a"],
        *["find . | xargs cat", "cat >a.py <<E\nb\nE\nmake", "sed -i s/a/b/ a.py && make", "make | sed -n 1,900p"],
    ],
)
def test_bulk_is_not(command):
    assert not routing.wants_exact_text(command)


@pytest.mark.parametrize("command", ["memex read a1b2c3", "/opt/bin/memex search a | cat", "make 2>&1 | memex digest"])
def test_what_memex_prints_is_neither_digested_again_nor_rewritten(command):
    assert routing.wants_exact_text(command) and verdict(command) == "pass"


def test_bulk_files_are_known_by_name(tmp_path):
    assert all(map(routing.is_bulk_file, [tmp_path / "a.log.1", "package-lock.json", "a.js.map", "go.sum"]))
    assert not any(map(routing.is_bulk_file, ["log.py", "package.json", "a.log/main.c", "schema.sql"]))


def test_what_never_ends():
    def never_ends(command):
        return Flow(segments(command), load_rulebook()).never_ends(command)

    assert all(map(never_ends, ["cd a && tail -F b", "npm start", "watch ls", "while :; do a; sleep 1; done"]))
    assert not any(map(never_ends, ["make", "while :; do a && break; done"]))


def test_raw_must_be_set_and_not_just_mentioned():
    assert all(map(routing.is_raw, ["MEMEX_RAW=1 make", "A=1 MEMEX_RAW='1' make | sort", "MEMEX_RAW=1; make"]))
    assert not any(map(routing.is_raw, ["grep -r MEMEX_RAW=1 .", "MEMEX_RAW=0 make", "make"]))


def test_the_command_line_explains_which_rule_fired():
    assert re.match(r"rewrite: `make` matches the rule make in \S+builds\.toml", memex("route", "cd a && make").out)
    assert MEMEX in memex_json("route", "make")["command"]
    found = memex_json("route", "make", "--platform", "claude-code")
    assert (found["verdict"], found["rule"], found["message"], found["command"]) == ("pass", "make", "", None)
