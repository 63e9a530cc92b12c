"""`memex gate`. A gate exits with 0 if it passes, and 1 if not."""

import sys
import time

import click

from memex import config
from memex.cli.common import caller, indented, json_option, reply, say, say_json
from memex.gates import commit_hook, state, stop_gates
from memex.gates import confidentiality as guard
from memex.gates.settings import for_project
from memex.install import launcher
from memex.memory.storage import banks, leaks
from memex.search import dates
from memex.text.budget import plural
from memex.text.encoding import decode

_SHOWN = 50


@click.group()
def gate() -> None:
    """Checks on what may be committed, and on when an agent may stop."""


@gate.command()
@json_option
def judge(as_json: bool) -> int:
    """Run this project's judge and record its verdict."""
    from memex.gates.judge import judge as run_judge

    verdict = run_judge(caller())
    outcome = "passed. Any change from here voids it" if verdict.passed else "failed"
    text = f"{verdict.reasons.rstrip()}\nVerdict on tree {verdict.tree[:8]}: {outcome}.".lstrip()
    reply(as_json, verdict._asdict(), text)
    return int(not verdict.passed)


@gate.command()
@json_option
def done(as_json: bool) -> int:
    """Check for a fresh passing verdict."""
    return _report(stop_gates.done(caller()), as_json)


@gate.command()
@click.argument("message", required=False)
@json_option
def blocked(message: str | None, as_json: bool) -> int:
    """Check that a search came before giving up.

    It passes too if MESSAGE (- for standard input) does not give up.
    """
    return _report(
        stop_gates.blocked(caller(), decode(sys.stdin.buffer.read()) if message == "-" else message), as_json
    )


@gate.command()
@json_option
def now(as_json: bool) -> int:
    """Check that no work is newer than the last handoff."""
    return _report(stop_gates.now(caller()), as_json)


@gate.command()
@click.argument("files", nargs=-1)
@json_option
def confidentiality(files: tuple[str, ...], as_json: bool) -> int:
    """Check for deny-listed words and secrets.

    It reads FILES (- for standard input), or else what is staged.
    """
    if files == ("-",):
        found = guard.check_data("input", sys.stdin.buffer.read())
    else:
        found = guard.check_files(caller(), files) if files else guard.check_commit(caller())
    rest = [f"and {len(found) - _SHOWN:,} more, which --json lists"] if found[_SHOWN:] else []
    step = "Take that out." + ("" if files else " If it is harmless, the user can commit with --no-verify.")
    text = "memex confidentiality gate:\n" + indented([*map(str, found[:_SHOWN]), *rest]) + step
    reply(as_json, {"passed": not found, "findings": list(map(str, found))}, text if found else "")
    return int(bool(found))


@gate.command()
def install() -> None:
    """Check confidentiality before each commit here."""
    hook, is_chained = commit_hook.install(caller().project, launcher.program())
    say(f"Installed {hook}." + (" The hook that was there runs first." if is_chained else ""))


@gate.command()
def uninstall() -> None:
    """Put the pre-commit hook back as it was."""
    was_there = commit_hook.uninstall(caller().project)
    say("Removed memex's pre-commit hook." if was_there else "This repository has no pre-commit hook of memex's.")


@gate.command()
@json_option
def status(as_json: bool) -> None:
    """Show which gates are on here, and the last verdict."""
    project = caller().project
    settings, verdict = for_project(project), state.verdict(project.root)
    has_hook = bool(project.git_dir) and commit_hook.is_installed(commit_hook.file_of(project))
    states = {"confidentiality": has_hook, "done": settings.needs_verdict}
    states |= {"blocked": settings.blocked, "now": settings.now}
    words = len(leaks.deny_list(banks.every()))
    if as_json:
        say_json(states | {"deny_words": words, "judge": settings.judge, "verdict": verdict and verdict._asdict()})
        return
    remarks = {
        "confidentiality": f"for commits; {plural(words, 'deny-listed word')}",
        "done": f"judge: {settings.judge}" if settings.judge else "no judge is named",
    }
    for name, is_on in states.items():
        say(f"{name:15}  {'on' if is_on else 'off':3}  {remarks.get(name, '')}".rstrip())
    if verdict:
        standing = stop_gates.done(caller()).text.splitlines()[0].replace(":", ".")
        say(f"Last verdict, {dates.age(time.time() - verdict.at)}: {standing}")
    say(f"The switches are in {config.user_file()}; `memex gate install` adds the pre-commit hook.")


def _report(checked: stop_gates.Checked, as_json: bool) -> int:
    reply(as_json, checked._asdict(), checked.text)
    return int(not checked.passed)
