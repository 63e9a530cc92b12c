"""FILE_PATH and FILE_CONTENT, the variables that give a file to the code of `memex_execute_file`."""

import fcntl
import os
import sys
from pathlib import Path

from memex import files
from memex.errors import Refused, StorageError
from memex.execute.languages import LARGEST_ARGUMENT
from memex.text import lines
from memex_sandbox import Access, Policy


def variables(file: Path, code: str, temp: Path | None, policy: Policy) -> dict[str, str]:
    """The text, as UTF-8 with `\\n` line ends, goes to the launcher in a file: a variable holds too little."""
    env = {"FILE_PATH": str(file)}
    if "FILE_CONTENT" not in code and file.stat().st_size > LARGEST_ARGUMENT:
        return env
    try:
        if temp is None:
            raise OSError(0, "there is no temp folder")
        copy = temp / ".file-content"
        with file.open("rb") as source, files.create_private(copy) as out:
            # memex reads this outside the sandbox, and a parallel run could have swapped in a link since the check.
            if policy.access(_path_of(source.fileno())) is Access.NONE:
                raise Refused(f"The sandbox hides what {file} leads to. Give another file.")
            for block in lines.stream_blocks([lines.chunks(source)]):
                out.write(lines.decode(block.data).replace("\r\n", "\n").encode())
    except OSError as error:
        if "FILE_CONTENT" not in code:
            return env
        raise StorageError(f"Cannot prepare FILE_CONTENT: {error.strerror}. Read FILE_PATH instead.") from None
    if copy.stat().st_size <= LARGEST_ARGUMENT and b"\0" not in (text := copy.read_bytes()):
        env["FILE_CONTENT"] = os.fsdecode(text)
    return {**env, "MEMEX_CONTENT": str(copy)}


def _path_of(descriptor: int) -> Path:
    if sys.platform == "darwin":
        return Path(os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0")))
    return Path(os.readlink(f"/proc/self/fd/{descriptor}"))
