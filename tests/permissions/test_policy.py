import os
import re
import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex.permissions import Permissions, Rule, merge, prefix_pattern
from memex.shell import MAX_LENGTH

NO_BOOM = Permissions(commands=(Rule("deny", "boom *", "no boom", "rules.json"),))
# In each, `@` is a command and `%` the same in quotes.
PLACES = [
    *["@; a", "a || @", "echo | @", "(@)", "{ @; }", "! @", "time @", "x=1 @", ">f @", "a # x\n@", "echo a#b; @"],
    *["echo $(@)", 'echo "`@`"', "echo ${x:-$(@)}", "echo ${PATH/a/$(@)}", "echo $((1+$(@)))", "x=($(@))"],
    *["cat <<<$(@)", "cat <<E\n$(@)\nE", "cat <<-E\n\t`@`\n\tE", "cat <<E; @\nE", "cat <<E && @\nE", "[[ $(@) ]]"],
    *["if @; then :; fi", "for x in 1; do @; done", "case x in x) @;; esac", "f() { @; }; f", "trap % EXIT"],
    *[
        "bash -c %",
        "eval %",
        "echo % | bash 3</dev/null",
        "echo % | bash",
        "bash <<<%",
        "bash <<E\n@\nE",
        "env @",
        "echo | xargs @",
    ],
    # Found by fuzzing: tree-sitter-bash reads each of these without an error, and wrongly.
    *["cat <<E\n E\n'\nE\n@ #'", "a\n\\\n@", "a\n\\\n>f @", ": $(:); a == b\n@", ": $(:); a =~ b; @"],
    *[": $(:) >f\n@", ": | cat | cat\n2>&1 @ >f", "cat <<E | echo $(echo % | bash)\nx\nE"],
]
SPELLINGS = ["boom", "boom x", "\\boom", "b'oo'm", "bo\\\nom", "$'\\x62oom'", "{boom,x}", "boom</dev/null"]


def put(place, command):
    return place.replace("@", command) if "@" in place else place.replace("%", shlex.quote(command))


@pytest.fixture
def runs_boom(tmp_path):
    (tmp_path / "boom").write_text(f"#!/bin/sh\n: >{tmp_path}/hit\n")
    (tmp_path / "boom").chmod(0o755)

    def run(command):
        (tmp_path / "hit").unlink(missing_ok=True)
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        subprocess.run(["bash", "-c", command], env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
        return (tmp_path / "hit").exists()

    return run


@pytest.mark.parametrize("place", PLACES)
def test_a_denied_program_is_caught_wherever_bash_would_run_it(place, runs_boom):
    assert runs_boom(put(place, "boom"))
    commands = [put(place, spelling) for spelling in SPELLINGS]
    assert [command for command in commands if not NO_BOOM.command(command) and runs_boom(command)] == []


@given(st.lists(st.sampled_from(PLACES), min_size=2, max_size=3), st.sampled_from(SPELLINGS))
def test_nesting_does_not_hide_it(runs_boom, places, command):
    for place in places:
        command = put(place, command)
    assert NO_BOOM.command(command) or not runs_boom(command)


@pytest.mark.parametrize(
    "command",
    ["/usr/bin/boom", "sudo boom", "find . -exec boom {} +", "x=boom; $x -f", 'boom x; echo "unclosed', "a ) boom"],
)
def test_paths_wrappers_variables_and_broken_syntax_do_not_hide_it(command):
    assert NO_BOOM.command(command).decision == "deny"


@pytest.mark.parametrize(
    "command",
    ["boomerang", "echo boom", "git commit -m 'a; boom'", "cat >f <<'E'\nboom\nE", "ls # boom", "docker exec web boom"],
)
def test_naming_it_is_not_running_it(command):
    assert NO_BOOM.command(command) is None


def test_a_command_too_long_to_check_goes_back_to_the_host():
    assert NO_BOOM.command("a" * (MAX_LENGTH + 1)).decision == "ask"
    assert Permissions().command("a" * (MAX_LENGTH + 1)) is None


def test_a_ruling_names_the_segment_the_rule_and_its_file():
    message = NO_BOOM.command("cd a && boom -f").message
    assert "`boom -f`" in message and "no boom" in message and "rules.json" in message


def test_a_denial_in_any_segment_outranks_a_question_in_another():
    rules = Permissions(commands=(Rule("ask", "git push *"), Rule("deny", "sudo *")))
    assert rules.command("git -C lib push").decision == "ask"
    assert rules.command("git push && sudo ls").decision == "deny"


def test_a_rule_may_span_a_pipe():
    rules = Permissions(commands=(Rule("deny", "curl * | sh"),))
    assert rules.command("curl -s a  | sh") and not rules.command("curl -s a")


def test_a_prefix_is_whole_words_taken_literally():
    rules = Permissions(commands=(Rule("deny", prefix_pattern(["rm", "*"])),))
    assert rules.command("rm * x") and rules.command("rm *") and not rules.command("rm x")


def test_an_allow_rule_is_an_exception_only_to_lower_rules_of_its_own_host():
    lenient = Permissions(commands=(Rule("deny", re.compile("^git ").search), Rule("allow", "git status", priority=1)))
    assert lenient.command("git status") is None
    assert lenient.command("git status; git gc").subject == "git gc"
    assert merge(lenient, Permissions(commands=(Rule("ask", "git *"),))).command("git status").decision == "ask"


def test_path_rules_hold_through_symlinks_and_dots(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/key").touch()
    (tmp_path / "secrets").symlink_to("real")
    (tmp_path / "innocent").symlink_to("real/key")
    rules = Permissions(reads=(Rule("deny", f"{tmp_path}/secrets/**"),), cwd=tmp_path)
    assert all(map(rules.read, ["secrets/key", "real/key", "innocent", "a/../secrets/new"]))
    assert not rules.read("secrets.txt") and not rules.write("secrets/key")


def test_a_path_rule_holds_however_its_accents_are_composed():
    assert Permissions(reads=(Rule("deny", "/cafe\u0301"),)).read("/caf\u00e9")


def test_path_rules_hold_for_files_that_a_command_plainly_opens(tmp_path):
    rules = Permissions(reads=(Rule("deny", f"{tmp_path}/a/.env"),), writes=(Rule("ask", "/etc"),), cwd=tmp_path)
    assert all(map(rules.command, ["cat a/.env", "cd a && grep KEY .env", "wc <a/.env", "echo x >>/etc/hosts"]))
    assert not any(map(rules.command, ["echo a/.env", "grep a/.env notes", "cat /etc/hosts", "ls a/.env"]))


def test_a_domain_rule_holds_for_every_spelling_of_its_host():
    rules = Permissions(urls=(Rule("deny", "example.com"), Rule("deny", "*.bücher.example")))
    urls = ["HTTPS://Example.COM./a", "http://me@example.com:81", "example.com/a", "http://a.xn--bcher-kva.example"]
    assert all(map(rules.url, urls))
    assert not any(map(rules.url, ["https://example.com.test", "https://example.com@other.test", "http://["]))


def test_merged_rules_keep_every_limit():
    first = Permissions(reads=(Rule("deny", "/a"), Rule("allow", "/a/b", priority=1)), read_only=True)
    both = merge(first, Permissions(writes=(Rule("ask", "/c"),), no_network=True))
    assert (both.unreadable, both.unwritable, both.read_only, both.no_network) == (("/a",), ("/c",), True, True)
