"""`memex run`."""

import dataclasses
import sys
from typing import Any

import click

from memex import housekeeping
from memex.access.settings import PROFILES
from memex.cli.common import caller, json_option, say_json, write
from memex.execute import confinement, languages
from memex.execute.request import LARGEST_CODE, Request, check_length
from memex.execute.run import run_and_reply
from memex.stats import counting
from memex.text.encoding import decode


@click.command()
@click.argument("code")
@click.option("--lang", default="shell", metavar="L", help="shell (the default), python, javascript or typescript.")
@click.option("--intent", default="", metavar="TEXT", help="What you are looking for; those lines come first.")
@click.option("--budget", type=int, metavar="BYTES", help="The most that the whole reply may take (4096).")
@click.option("--timeout", type=float, metavar="S", help="Seconds until the run is ended (120).")
@click.option("--sandbox", type=click.Choice(PROFILES), help="The profile for this run.")
@json_option
def run(code: str, lang: str, timeout: float | None, sandbox: str | None, as_json: bool, **options: Any) -> int:
    """Run CODE (- for standard input) in the sandbox, keep its output, and print the lines that matter.

    Exits as the code did, or with 124 on a time-out.
    """
    confinement.look_ahead(sandbox)
    who, language = caller(), languages.named(lang)
    if code == "-":
        piped = sys.stdin.buffer.read(LARGEST_CODE + 1)
        check_length(len(piped))
        code = decode(piped).replace("\r\n", "\n")
    result = run_and_reply(who, Request(language, code, timeout=timeout, sandbox=sandbox), **options)
    if as_json:
        say_json(dataclasses.asdict(result))
    else:
        write(result.text)
    counting.note_digest(who, code, result.ref, result.text, result.bytes_in)
    housekeeping.sweep_if_due()
    return result.exit_code
