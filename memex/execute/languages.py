"""Each language as a command line. Code arrives on stdin, so its imports start from the project, not the log folder."""

import codecs
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Command:
    argv: list[str]
    stdin: str = ""


@dataclass(frozen=True)
class Language:
    name: str
    aliases: tuple[str, ...]
    suffixes: tuple[str, ...]
    programs: tuple[str, ...]
    """What a user's command rule would call it."""
    for_code: Callable[[str, Site], Command]
    for_file: Callable[[Path, Site], Command]


def _bash(site: Site) -> str:
    return site.find("bash") or shutil.which("bash", path=os.defpath) or "/bin/sh"


def _shell_code(code: str, site: Site) -> Command:
    if "MEMEX_CONTENT" in site.env and "FILE_CONTENT" not in site.env:
        # The dot keeps final line ends, which $(…) would strip.
        code = 'FILE_CONTENT=$(tr -d "\\000" <"$MEMEX_CONTENT"; echo .); FILE_CONTENT=${FILE_CONTENT%.}; ' + code
    shell = _bash(site)
    if size(code) > LARGEST_ARGUMENT or not (code.isascii() or sys.getfilesystemencoding() == "utf-8"):
        return Command([shell, "-c", 'eval "$(cat)"', os.path.basename(shell)], code)
    return Command([shell, "-c", "--", code, os.path.basename(shell)])


def script_text(file: Path) -> str:
    return decode(file.read_bytes()).replace("\r\n", "\n")


def _shell_file(file: Path, site: Site) -> Command:
    program = _interpreter(file)
    shell = (site.find(program) if program in ("zsh", "ksh", "dash") else None) or _bash(site)
    with file.open("rb") as text:
        first = text.readline(1000)
    # No shell reads a script as Windows saves it.
    if first.endswith(b"\r\n") or first.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return Command([shell, "-c", 'eval "$(cat)"', str(file)], script_text(file))
    return Command([shell, str(file)])


def _python(site: Site) -> str:
    found = site.find("python3", "python")
    if not found or (Path(found).parent == Path(sys.executable).parent and site.env.get("VIRTUAL_ENV") is None):
        # The Python under memex's virtualenv, without memex's packages.
        return os.path.realpath(sys.executable)
    return found


def _python_code(code: str, site: Site) -> Command:
    return Command([_python(site), str(LAUNCHERS / "start.py"), str(site.script), str(site.root)], code)


def _alternative(site: Site, extension: str) -> tuple[list[str], list[str]] | None:
    """How bun or deno runs a file, and what to add for code on stdin."""
    if bun := site.find("bun"):
        return [bun, "run", "--no-install"], ["--preload", _PRELUDE, "-"]
    if deno := site.find("deno"):
        return [deno, "run", "-A", "--quiet", "--no-lock"], ["--preload", _PRELUDE, f"--ext={extension}", "-"]
    return None


def _javascript(site: Site, *, is_module: bool) -> tuple[list[str], list[str]]:
    if node := site.find("node", "nodejs"):
        return [node], ["-r", _PRELUDE, f"--input-type={'module' if is_module else 'commonjs'}"]
    if other := _alternative(site, "js"):
        return other
    raise NotFound("JavaScript needs node, bun or deno, and none is on PATH. Install Node.js, or use another language.")


def _typescript(site: Site) -> tuple[list[str], list[str]]:
    node, tsx = site.find("node", "nodejs"), site.find("tsx")
    if not (node and tsx) and (other := _alternative(site, "ts")):
        return other
    if node:
        return [node, str(LAUNCHERS / "typescript.cjs"), tsx or ""], []
    raise NotFound("TypeScript needs node, bun or deno, and none is on PATH. Install one, or use another language.")


def _on_stdin(runtime: tuple[list[str], list[str]], code: str) -> Command:
    return Command([*runtime[0], *runtime[1]], code)


SHELL = Language("shell", ("bash", "sh", "zsh"), (".sh", ".bash", ".zsh"), (), _shell_code, _shell_file)
LANGUAGES = (
    SHELL,
    Language(
        "python",
        ("py", "python3"),
        (".py",),
        ("python3 -c", "python -c"),
        _python_code,
        lambda file, site: Command([_python(site), str(file)]),
    ),
    Language(
        "javascript",
        ("js", "node", "nodejs"),
        (".js", ".mjs", ".cjs"),
        ("node -e",),
        lambda code, site: _on_stdin(_javascript(site, is_module=bool(_MODULE_SYNTAX.search(code))), code),
        lambda file, site: Command([*_javascript(site, is_module=False)[0], str(file)]),
    ),
    Language(
        "typescript",
        ("ts", "tsx", "bun", "deno"),
        (".ts", ".mts", ".cts", ".tsx"),
        ("node -e", "tsx -e"),
        lambda code, site: _on_stdin(_typescript(site), code),
        lambda file, site: Command([*_typescript(site)[0], str(file)]),
    ),
)


def named(name: str) -> Language:
    for language in LANGUAGES:
        if (name.strip().lower() or SHELL.name) in (language.name, *language.aliases):
            return language
    raise BadInput(f"{name[:40]!r} is not a language here. Use shell, python, javascript or typescript.")


def of_file(file: Path) -> Language | None:
    """The language that the file's first line or its suffix names."""
    program = _interpreter(file)
    by_line = (
        one for one in LANGUAGES if program in (one.name, *one.aliases) or (one is SHELL and program[-2:] == "sh")
    )
    by_suffix = (one for one in LANGUAGES if file.suffix.lower() in one.suffixes)
    return next(by_suffix, None) or next(by_line, None)


def as_typed(language: Language, code: str | None, file: Path | None) -> list[str]:
    """The shell commands that would do the same, for the user's command rules to judge."""
    if code is not None:
        return [f"{program} {shlex.quote(code[:200])}" for program in language.programs] or [code]
    programs = [program.split()[0] for program in language.programs] or ["bash", "sh"]
    return [f"{program} {shlex.quote(str(file))}".strip() for program in ("", *programs)]


def _interpreter(file: Path) -> str:
    with file.open("rb") as text:
        found = re.match(
            rb"#!\s*(?:\S*/)?(?:env\s+(?:-\S+\s+)*)?([a-z]+)", text.readline(200).removeprefix(codecs.BOM_UTF8)
        )
    return found[1].decode() if found else ""
