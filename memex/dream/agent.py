"""Running the user's agent CLI in a dream's copy."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from memex.dream.settings import DreamSettings
from memex.errors import MemexError, NotFound
from memex.hosts import headless
from memex.text.budget import clip, utf8
from memex.text.secrets import mask

_LAST_BYTES = 4000


def run(settings: DreamSettings, folder: Path, prompt: str) -> None:
    """Have the agent work in `folder`. It raises MemexError if the agent fails."""
    launch = headless.launch(settings.agent, settings.agent_model)
    wanted = os.path.expanduser(settings.agent_program or launch.program)
    if not (program := shutil.which(wanted)):
        raise NotFound(f"The agent {wanted} was not found. Set [dream] agent_program to its path.")
    # Files, since a child that outlives the agent would hold a pipe open.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as said:
        given.write(utf8(prompt))
        given.seek(0)
        try:
            process = subprocess.Popen(
                [os.path.abspath(program), *launch.arguments],
                cwd=folder,
                env={**launch.environment, "PWD": str(folder)},
                stdin=given,
                stdout=said,
                stderr=said,
                start_new_session=True,
            )
        except OSError as error:
            raise NotFound(f"The agent {program} could not be started: {error.strerror}. Check the path.") from None
        try:
            status = process.wait(settings.agent_timeout)
        except subprocess.TimeoutExpired:
            raise MemexError(
                f"The agent took over {settings.agent_timeout:g} s. Raise [dream] agent_timeout."
            ) from None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if status:
            said.seek(max(0, said.seek(0, os.SEEK_END) - _LAST_BYTES))
            last = mask(said.read().decode(errors="replace")).strip().rpartition("\n")[2]
            raise MemexError(f"The agent ended with status {status}: {clip(last, 200) or 'it said nothing'}")
