"""What commands share: who is calling, and how results are printed."""

import json
import sys
from pathlib import Path

import click

from memex.caller import Caller
from memex.errors import NotFound
from memex.text.budget import utf8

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


def write(text: str) -> None:
    """Print `text` exactly, as UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(utf8(text))
    sys.stdout.buffer.flush()


def say(text: str) -> None:
    write(text if text.endswith("\n") or not text else f"{text}\n")


def say_json(value: object) -> None:
    say(json.dumps(value, ensure_ascii=False, default=str))
