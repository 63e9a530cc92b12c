"""How many of the definitions that Python's `ast` and Universal Ctags find are in memex's outlines.

    python -m benchmarks.code_outline [FOLDER:SUFFIX...] [--missed]

With no folder it checks the standard library against `ast`: the dotted name, the first line and the last must all
agree. A folder's files with that suffix are checked against Ctags, by the name and its line.
"""

import argparse
import ast
import json
import re
import subprocess
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from memex.code.outline import definitions
from memex.index.source.tree import as_text

_KINDS = {
    *("function", "func", "method", "singletonMethod", "generator", "getter", "setter", "methodSpec", "macro"),
    *("class", "struct", "union", "enum", "interface", "trait", "object", "typedef", "alias", "typealias", "talias"),
}
_IMPORTED_TYPE = r"alias /\^(import|export \{|  type \w+( as \w+)?,)"
_GUARD = r"macro /\^# *define \w+\s*\$?/"
_NO_DEFINITIONS = {
    "php": r"alias ",
    "ts": _IMPORTED_TYPE,
    "tsx": _IMPORTED_TYPE,
    "cs": r"typedef /\^using ",
    "js": r"class (?!.*\bclass\b)",
    "kt": r"method (?!.*\bfun\b)|object .*companion object (\{|:)",
    "bash": r"function .*=\(\)",
    "c": _GUARD,
    "cc": _GUARD,
    "h": _GUARD,
}
"""What Ctags lists and an outline should not, by kind and line: imports, object literals, local names, guards."""
# Ctags has no Swift of its own, so it is given a pattern.
_SWIFT = (
    "--langdef=Swift",
    "--map-Swift=.swift",
    r"--regex-Swift=/^[ \t]*([@a-z]+ )*(func|class|struct|enum|protocol) ([A-Za-z_][A-Za-z0-9_]*)[(<: ]/\3/f,func/",
)


def by_ast(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, int, int | None]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield prefix + child.name, min(one.lineno for one in [child, *child.decorator_list]), child.end_lineno
            yield from by_ast(child, f"{prefix}{child.name}.")
        else:
            yield from by_ast(child, prefix)


def standard_library() -> Iterator[tuple[str, bool]]:
    for path in sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py")):
        try:
            expected = [] if "-packages" in str(path) else list(by_ast(ast.parse(path.read_bytes())))
        except (SyntaxError, ValueError):
            continue
        found = {(one.name, one.first, one.last) for one in definitions(path.name, as_text(path.read_bytes()))}
        yield from ((f"{path} {one}", one in found) for one in expected)


def against_ctags(folder: Path, suffix: str) -> Iterator[tuple[str, bool]]:
    paths = [path for path in sorted(folder.rglob(f"*.{suffix}")) if path.is_file()]
    command = ["ctags", *_SWIFT, "--map-TypeScript=+.tsx", "--output-format=json", "--fields=+n", "-L-", "-f-"]
    listed = subprocess.run(command, input="\n".join(map(str, paths)), capture_output=True, text=True, check=True)
    found = {str(path): definitions(path.name, as_text(path.read_bytes())) for path in paths}
    for tag in map(json.loads, listed.stdout.splitlines()):
        name = _bare(tag["name"])
        is_dropped = re.match(_NO_DEFINITIONS.get(suffix, "(?!)"), f"{tag.get('kind')} {tag.get('pattern')}")
        if tag.get("kind") in _KINDS and not is_dropped and not re.match("(?i)__anon|anonymous|<lambda", name):
            near = (one for one in found[tag["path"]] if one.first <= tag["line"] <= one.last)
            is_found = any(_bare(one.name) == name for one in near)
            yield f"{tag['path']}:{tag['line']} {tag['kind']} {name} {tag.get('pattern')}", is_found


def _bare(name: str) -> str:
    """The two write owners, operators and Ruby's `?` in different ways."""
    return re.sub(r"^.*(?:\.|::)|#|(?<=\w)\W+$", "", name.replace(" ", ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", metavar="FOLDER:SUFFIX")
    parser.add_argument("--missed", action="store_true", help="list what memex lacks")
    options = parser.parse_args()
    for given in options.folders or ["standard library"]:
        folder, _, suffix = given.rpartition(":")
        checked = list(against_ctags(Path(folder), suffix) if folder else standard_library())
        missed = [what for what, is_found in checked if not is_found]
        print(f"{given}: {1 - len(missed) / len(checked):.2%} of {len(checked):,}", flush=True)
        print(*missed[:: len(missed) // 12 + 1] * options.missed, sep="\n", end="\n" * options.missed)


if __name__ == "__main__":
    main()
