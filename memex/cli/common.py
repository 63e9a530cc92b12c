"""What commands share: who is calling, and how results are printed."""

import json
import sys
from pathlib import Path

import click

from memex.text.budget import utf8
from memex.tools.caller import Caller

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")


def caller(platform: str | None = None) -> Caller:
    return Caller(Path.cwd(), platform, shell=True)


def write(text: str) -> None:
    """Print `text` exactly, as UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(utf8(text))
    sys.stdout.buffer.flush()


def say(text: str) -> None:
    write(text if text.endswith("\n") or not text else f"{text}\n")


def say_json(value: object) -> None:
    say(json.dumps(value, ensure_ascii=False, default=str))
