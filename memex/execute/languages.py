"""Each language as a command line. Code arrives on stdin, so its imports start from the project, not the log folder."""

import codecs
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memex.errors import BadInput, NotFound
from memex.text.budget import size
from memex.text.encoding import decode

LAUNCHERS = Path(__file__).resolve().parent / "launchers"
LARGEST_ARGUMENT = 100_000
"""Linux allows 128 KiB for one argument or environment variable."""

_PRELUDE = str(LAUNCHERS / "prelude.cjs")
_MODULE_SYNTAX = re.compile(r"(?:^|[;}])\s*(?:import\s*[\w{*\"']|export\s)|\bimport\.meta\b|\bawait\b", re.MULTILINE)


@dataclass(frozen=True)
class Site:
    """Where a command will run."""

    env: Mapping[str, str]
    root: Path
    script: Path
    """The saved copy of the code, for tracebacks."""

    def find(self, *names: str) -> str | None:
        return next((found for name in names if (found := shutil.which(name, path=self.env["PATH"]))), None)


Command = tuple[list[str], str]
"""The arguments, and the text for standard input."""


@dataclass(frozen=True)
class Language:
    name: str
    aliases: tuple[str, ...]
    suffixes: tuple[str, ...]
    programs: tuple[str, ...]
    """What a user's command rule would call it."""
    command: Callable[[str | Path, Site], Command]
    """For code, or for a file."""


def _shell(code: str | Path, site: Site) -> Command:
    shell = site.find("bash") or shutil.which("bash", path=os.defpath) or "/bin/sh"
    if isinstance(code, Path):
        if (program := _interpreter(code)) in ("zsh", "ksh", "dash"):
            shell = site.find(program) or shell
        with code.open("rb") as text:
            first = text.readline(1000)
        # No shell reads a script as Windows saves it.
        if first.endswith(b"\r\n") or first.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return [shell, "-c", 'eval "$(cat)"', str(code)], script_text(code)
        return [shell, str(code)], ""
    if "MEMEX_CONTENT" in site.env and "FILE_CONTENT" not in site.env:
        # The dot keeps final line ends, which $(…) would strip.
        code = 'FILE_CONTENT=$(tr -d "\\000" <"$MEMEX_CONTENT"; echo .); FILE_CONTENT=${FILE_CONTENT%.}; ' + code
    if size(code) > LARGEST_ARGUMENT or not (code.isascii() or sys.getfilesystemencoding() == "utf-8"):
        return [shell, "-c", 'eval "$(cat)"', os.path.basename(shell)], code
    return [shell, "-c", "--", code, os.path.basename(shell)], ""


def _python(code: str | Path, site: Site) -> Command:
    python = site.find("python3", "python")
    if not python or (Path(python).parent == Path(sys.executable).parent and site.env.get("VIRTUAL_ENV") is None):
        # The Python under memex's virtualenv, without memex's packages.
        python = os.path.realpath(sys.executable)
    if isinstance(code, Path):
        return [python, str(code)], ""
    return [python, str(LAUNCHERS / "start.py"), str(site.script), str(site.root)], code


def _javascript(code: str | Path, site: Site, extension: str = "js") -> Command:
    """Node comes first, except for TypeScript without tsx, which bun and deno run better."""
    node, tsx = site.find("node", "nodejs"), site.find("tsx")
    other = None if node and (tsx or extension == "js") else site.find("bun", "deno")
    if other and other.endswith("bun"):
        start, for_stdin = [other, "run", "--no-install"], ["--preload", _PRELUDE, "-"]
    elif other:
        start = [other, "run", "-A", "--quiet", "--no-lock"]
        for_stdin = ["--preload", _PRELUDE, f"--ext={extension}", "-"]
    elif node and extension == "ts":
        start, for_stdin = [node, str(LAUNCHERS / "typescript.cjs"), tsx or ""], []
    elif node:
        kind = "module" if _MODULE_SYNTAX.search(str(code)) else "commonjs"
        start, for_stdin = [node], ["-r", _PRELUDE, f"--input-type={kind}"]
    else:
        name = "JavaScript" if extension == "js" else "TypeScript"
        raise NotFound(f"{name} needs node, bun or deno, and none is on PATH. Install one, or use another language.")
    return ([*start, str(code)], "") if isinstance(code, Path) else ([*start, *for_stdin], code)


_typescript = partial(_javascript, extension="ts")
SHELL = Language("shell", ("bash", "sh", "zsh"), (".sh", ".bash", ".zsh"), (), _shell)
LANGUAGES = (
    SHELL,
    Language("python", ("py", "python3"), (".py",), ("python3 -c", "python -c"), _python),
    Language("javascript", ("js", "node", "nodejs"), (".js", ".mjs", ".cjs"), ("node -e",), _javascript),
    Language(
        "typescript", ("ts", "tsx", "bun", "deno"), (".ts", ".mts", ".cts", ".tsx"), ("node -e", "tsx -e"), _typescript
    ),
)


def script_text(file: Path) -> str:
    return decode(file.read_bytes()).replace("\r\n", "\n")


def named(name: str) -> Language:
    for language in LANGUAGES:
        if (name.strip().lower() or SHELL.name) in (language.name, *language.aliases):
            return language
    raise BadInput(f"{name[:40]!r} is not a language here. Use shell, python, javascript or typescript.")


def of_file(file: Path) -> Language | None:
    """The language that the file's first line or its suffix names."""
    program = _interpreter(file)
    by_suffix = [one for one in LANGUAGES if file.suffix.lower() in one.suffixes]
    by_line = [SHELL] if program.endswith("sh") else [one for one in LANGUAGES if program in (one.name, *one.aliases)]
    return next(iter(by_suffix + by_line), None)


def as_typed(language: Language, code: str | None, file: Path | None) -> list[str]:
    """The shell commands that would do the same, for the user's command rules to judge."""
    if code is not None:
        return [f"{program} {shlex.quote(code[:200])}" for program in language.programs] or [code]
    programs = [program.split()[0] for program in language.programs] or ["bash", "sh"]
    return [f"{program} {shlex.quote(str(file))}".strip() for program in ("", *programs)]


def _interpreter(file: Path) -> str:
    with file.open("rb") as text:
        first = text.readline(200).removeprefix(codecs.BOM_UTF8)
    found = re.match(rb"#!\s*(?:\S*/)?(?:env\s+(?:-\S+\s+)*)?([a-z]+)", first)
    return found[1].decode() if found else ""
