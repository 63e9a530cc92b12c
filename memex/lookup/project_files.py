"""Which files a read or an outline may open. Hosts approve those tools in advance, so they keep to the project."""

import os
from pathlib import Path
from typing import NamedTuple

from memex import config, index, paths
from memex.access import Hidden
from memex.caller import Caller
from memex.errors import BadInput, NotFound, Refused
from memex.extract import local_files
from memex.index.source import listing
from memex.index.source.tree import LARGEST_READ, as_text, read_regular
from memex.text.budget import clip, human_size
from memex.text.encoding import decode
from memex.text.secrets import is_secret_file


class Opened(NamedTuple):
    path: str
    """From the project's root, if it is inside."""
    data: bytes

    @property
    def text(self) -> str:
        """Its own lines. A PDF or an office file has none, and gives its text as Markdown."""
        if local_files.is_slow(self.path):
            return local_files.read(self.path, self.data, config.load(index.SearchSettings).max_pdf_seconds).markdown
        if self.data and not (text := as_text(self.data)):
            raise BadInput(f"{self.path} is binary. Open it with a program that knows its format.")
        return text if self.data else ""

    @property
    def exact_text(self) -> str:
        """As `text`, but a line that ends in `\\r\\n` keeps that."""
        text = self.text
        written = text if local_files.is_slow(self.path) else decode(self.data)
        return written if written.replace("\r\n", "\n") == text else text


def require_project(caller: Caller) -> None:
    if not caller.project.is_known:
        raise Refused(f"{caller.cwd} is not in a project, so no files are searched. Start in a project's folder.")


def locate(caller: Caller, given: str) -> Path:
    """What `given` leads to from the caller's folder, or else from the project's root. Hidden paths are refused."""
    if not given.strip() or "\0" in given:
        raise BadInput("That is not a path. Give a file's path, or a ref from a reply.")
    near, far = (start / os.path.expanduser(given) for start in (caller.cwd, caller.project.root))
    written = far if os.path.lexists(far) and not os.path.lexists(near) else near
    Hidden(caller).check(written)
    if not os.path.exists(written):
        raise NotFound(f"{clip(given, 200)!r} is neither a ref nor a file. Check it against the reply that gave it.")
    if (real := written.resolve()).is_relative_to(os.path.realpath(paths.data_dir())):
        raise Refused(f"{real} is memex's own data. Read it by its ref.")
    return real


def open_file(caller: Caller, given: str, *, anywhere: bool = False) -> Opened:
    """With `anywhere`, also a file outside the project or one that git ignores."""
    real, root = locate(caller, given), caller.project.root
    path = str(real.relative_to(root) if real.is_relative_to(root) else real)
    instead = "Read it with your own file tool."
    if is_secret_file(real) or is_secret_file(os.path.abspath(given)):
        raise Refused(f"{path} is a kind of file that holds secrets, so memex does not read it.")
    if real.is_dir():
        raise BadInput(f"{path} is a folder. Ask for its outline, or name a file in it.")
    if not (anywhere or path in listing.project_files(caller.project) or index.find(caller.project.id, str(real))):
        why = "is ignored by git" if real.is_relative_to(root) and caller.project.is_known else "is outside the project"
        raise Refused(f"{path} {why}, so memex does not read it unasked. {instead}")
    try:
        if real.stat().st_size > LARGEST_READ:
            raise Refused(f"{path} is larger than {human_size(LARGEST_READ)}. Digest it, and read it by that ref.")
        return Opened(path, read_regular(str(real)))
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
