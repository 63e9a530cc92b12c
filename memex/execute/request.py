"""What to run, and whether it may."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from memex.caller import Caller
from memex.errors import BadInput, Refused
from memex.execute import languages
from memex.execute.languages import Language
from memex.execute.settings import MIB, RunSettings
from memex.permissions.rules import strictest
from memex.text.budget import human_size

LARGEST_CODE = 16 * MIB


@dataclass(frozen=True)
class Request:
    language: Language
    code: str | None
    """Without it, `file` itself runs."""
    file: Path | None = None
    timeout: float | None = None
    sandbox: str | None = None
    """A profile that the user chose for this run."""
    source: str = ""

    @property
    def text(self) -> str:
        return languages.as_typed(self.language, None, self.file)[1] if self.code is None else self.code


def check_length(length: int) -> None:
    if length > LARGEST_CODE:
        raise BadInput(f"The code is over {LARGEST_CODE // MIB} MiB. Keep data in a file, and read it there.")


def check(caller: Caller, request: Request, settings: RunSettings) -> None:
    """Raise unless the request makes sense and the host's command rules let it run unasked."""
    if request.timeout is not None and not 0 < request.timeout < math.inf:
        raise BadInput(f"The timeout must be a number of seconds above zero, not {request.timeout:g}.")
    if not os.path.isdir(caller.cwd):
        raise BadInput(f"The folder {caller.cwd} no longer exists. Change to one that does.")
    if request.code is not None:
        if not request.code.strip():
            raise BadInput("There is no code to run. Give a command or a script.")
        check_length(len(request.code))
        if "\0" in request.code:
            raise BadInput("The code holds a NUL character. Keep data in a file, and read it there.")
    commands = languages.as_typed(request.language, request.code, request.file)
    size = request.file.stat().st_size if request.file else 0
    if size > settings.file_mb * MIB and "FILE_CONTENT" in (request.code or ""):
        cause = f"{request.file} is {human_size(size)}, too large for FILE_CONTENT ([run] file_mb)"
        raise Refused(f"{cause}. Read it from FILE_PATH instead.")
    if request.file and request.code is None and request.language is languages.SHELL:
        if size > LARGEST_CODE:
            raise BadInput(f"{request.file} is too large to be a script. Give code that reads FILE_PATH.")
        commands.append(languages.script_text(request.file))
    if ruling := strictest(map(caller.permissions.command, commands)):
        raise Refused(ruling.message)
