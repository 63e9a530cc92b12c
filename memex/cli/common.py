"""What commands share: who is calling, and how results are printed."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memex.caller import Caller
from memex.errors import NotFound
from memex.text.budget import utf8

if TYPE_CHECKING:
    from memex.conversation.chat_user import ChatUser

user_option = click.option("--user", metavar="NAME", help="One OpenClaw user's notes and messages, not a project's.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")


class TextCommand(click.Command):
    """Takes a quoted sentence that starts with a dash as text, where click would look for options in it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name for parameter in self.get_params(ctx) for name in parameter.opts} | {"--"}
        dashed = {word for word in args if word[:1] == "-" and word.partition("=")[0] not in options}
        return super().parse_args(ctx, [f" {word}" if word in dashed and self.is_text(word) else word for word in args])

    def is_text(self, word: str) -> bool:
        return len(word.split()) > 1


class QueryCommand(TextCommand):
    """Takes `-term` and `--no-cache` as words of the query too."""

    def is_text(self, word: str) -> bool:
        return True


def caller(platform: str | None = None) -> Caller:
    try:
        return Caller(Path.cwd(), platform, shell=True)
    except FileNotFoundError:
        raise NotFound("The current folder has been deleted. Change to one that exists.") from None


def person(user: str) -> "ChatUser":
    from memex.conversation.chat_user import ChatUser

    return ChatUser(caller().cwd, shell=True, user=user)


def write(text: str) -> None:
    """Print `text` exactly, as UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(utf8(text))
    sys.stdout.buffer.flush()


def say(*texts: str) -> None:
    """Print each text that is not empty as whole lines."""
    write("".join(text if text.endswith("\n") else f"{text}\n" for text in texts if text))


def say_json(value: object) -> None:
    say(json.dumps(value, ensure_ascii=False, default=str))


def reply(as_json: bool, value: object, *texts: str) -> None:
    """Print `value` with --json, and else `texts`."""
    say_json(value) if as_json else say(*texts)


def reply_text(as_json: bool, text: str, **more: object) -> None:
    reply(as_json, {"text": text, **more}, text)


def indented(lines: Iterable[str]) -> str:
    return "".join(f"  {line}\n" for line in lines)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of how many are done, and of how many. The bar shows only in a terminal."""
    if not sys.stderr.isatty():
        yield lambda _done, _total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
