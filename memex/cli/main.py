"""The command group, and the one place where a failure becomes a message and an exit status."""

import importlib
import os
import sys

import click

from memex import __version__
from memex.errors import MemexError

# A command's module is loaded only when it runs: most import something slow.
_COMMANDS_BY_MODULE = {
    "digest": ["digest"],
    "read": ["read"],
    "code": ["outline", "refs"],
    "run": ["run"],
    "fetch": ["fetch"],
    "search": ["index", "search"],
    "route": ["route"],
    "memory": ["memory"],
    "bank": ["bank"],
    "gate": ["gate"],
    "dream": ["dream"],
    "setup": ["setup", "detect", "doctor", "upgrade", "version", "completions"],
    "dashboard": ["dashboard"],
    "replay": ["replay"],
    "stats": ["stats", "statusline"],
    "purge": ["purge"],
    "host_commands": ["mcp", "hook", "captured", "sidecar"],
}
COMMANDS = {command: module for module, commands in _COMMANDS_BY_MODULE.items() for command in commands}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"memex.cli.{COMMANDS[cmd_name]}"), cmd_name)
        return command


@click.group("memex", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="memex %(version)s")
def memex() -> None:
    """Keep bulk out of a coding agent's context, and the answer in it."""


def main() -> None:
    try:
        status = memex.main(prog_name="memex", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        status = 0
    except click.UsageError as error:
        status = _fail(f"{error.format_message()} See `{error.ctx.command_path if error.ctx else 'memex'} --help`.", 2)
    except click.ClickException as error:
        status = _fail(error.format_message())
    except (click.Abort, KeyboardInterrupt):
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    except MemexError as error:
        status = _fail(str(error))
    except OSError as error:
        status = _fail(
            f"{error.filename or 'A file'}: {error.strerror or error}. Check the path, or run `memex doctor`."
        )
    sys.exit(status if isinstance(status, int) else 0)


def _fail(message: str, status: int = 1) -> int:
    click.echo(f"memex: {' '.join(message.splitlines())}", err=True)
    return status
