"""Real projects' test suites, broken in three ways at once.

Faults are planted at the start of functions drawn at random. Each is first run alone, which tells whose tests it fails
and where, so the labels come from the runner and not from memex.
"""

import random
import re
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

MARKS = ("ledger is stale", "zq_quota", "wrong-7391")
"""What each of the three faults prints: a raised error, a slip that the runtime finds, and a wrong result."""


class Language(NamedTuple):
    opener: str
    """A line after which a statement can be planted."""
    faults: tuple[str, str, str]
    text_opener: str = ""
    """The opener of a function that may return text, where types are checked."""


PYTHON = Language(r"( *)def \w+\(.*\).*:$", ("raise LookupError('{}')", "[].{}", "return '{}'"))
SCRIPT = Language(
    r"( *)(?!if|for|while|switch|\}).*(?:function|^ *\w+ ?\().*\)(?:: \w+)? \{$",
    ("throw new RangeError('{}');", "({{}}).a.{};", "return '{}';"),
)
# An error ends tape's whole run.
TAPE = SCRIPT._replace(faults=("return '{}';",) * 3)
RUBY = Language(r"( *)def [^;]*$", ("raise ArgumentError, '{}'", "[].{}", "return '{}'"))
# A panic ends a Go package's whole run, so all three faults are wrong results.
GO = Language(r"()func .*\) string \{$", ('return "{}"',) * 3)
RUST = Language(
    r"( *)(?:pub\S* )?fn .*\{$",
    ('panic!("{}");', 'None::<u8>.expect("{}");', 'return formatter.write_str("{}");'),
    r"( *)fn fmt\(&self, formatter.*\{$",
)
JAVA = Language(
    r"( *)(?:public|private|protected) [\w<>\[\] ]+ \w+\(.*\{$",
    ('if (true) throw new IllegalStateException("{}");', 'Integer.parseInt("{}");', 'if (true) return "{}";'),
    r"( *)public String \w+\(.*\{$",
)
PHP = Language(r"( {4})\{$", ("throw new \\LogicException('{}');", "$this->{}();", "return '{}';"))


class Suite(NamedTuple):
    project: str
    command: str
    language: Language
    sources: str
    failed: str
    """Picks the names of failed tests out of a run."""
    held_out: bool = False


_PYTEST, _UNITTEST = r"^(?:FAILED|ERROR) \S+::(\w+)", r"^(?:FAIL|ERROR): (\w+)"
_GO, _RUST = r"--- FAIL: (\w+)", r"^test (\S+) \.\.\. FAILED"
_JEST = """echo 'module.exports = globalThis' >globals.cjs
jest --config '{"transform":{"ts$":"@swc/jest"},"moduleNameMapper":{"^vitest$":"<rootDir>/globals.cjs",
"^zod/v3$":"<rootDir>/src/v3/index.ts","^([.].*)[.]js$":"$1"}}' -i src/v3/tests/{string,number,array,set}.test"""
_VITEST = "vitest run --no-isolate --no-file-parallelism src/v3/tests/{string,number,array,map}.test"
_JUNIT = """export CLASSPATH=out:/usr/share/java/junit4.jar
javac -encoding UTF-8 -d out -sourcepath src/main/java:src/test/java \\
src/*/java/org/*/*/*/language/{Soundex,Metaphone}*.java &&
java org.junit.runner.JUnitCore org.apache.commons.codec.language.{Soundex,Metaphone}Test"""
_PHPUNIT = """echo '<?php spl_autoload_register(function ($c) { foreach (["lib", "tests"] as $d)
if (is_file($f = "$d/" . strtr($c, chr(92), "/") . ".php")) require $f; });' >load.php; phpunit --bootstrap load.php"""
_MINITEST = "ruby -Ilib -Itest test/test_markupbuilder.rb"
_NODE = "node --test test/pretty*.js test/params*.js test/regex*.js"
SUITES = {
    "pytest": Suite("toolz", "pytest toolz", PYTHON, "toolz/*toolz.py", _PYTEST),
    "pytest-short": Suite("inflection", "pytest -v --tb=short", PYTHON, "inflection/*.py", _PYTEST),
    "pytest-held": Suite("tabulate", "pytest -q test", PYTHON, "tabulate/*.py", _PYTEST, True),
    "unittest": Suite("cachetools", "PYTHONPATH=src python -m unittest", PYTHON, "src/*/*.py", _UNITTEST),
    "jest": Suite("zod", _JEST, SCRIPT, "src/v3/helpers/*til.ts", r"^  ● (?!Test suite)(.+)"),
    "vitest": Suite("zod", _VITEST, SCRIPT, "v3/helpers/*til.js", r"^ FAIL .* > (.+)", True),
    "mocha": Suite("des.js", "mocha", SCRIPT, "lib/des/*.js", r"^ +\d+\) (should .+)"),
    "mocha-held": Suite("hpack.js", "mocha", SCRIPT, "lib/hpack/*.js", r"^ +\d+\) (should .+)", True),
    "node": Suite("find-my-way", _NODE, SCRIPT, "lib/*.js", r"^not ok \d+ - (.+)"),
    "tape": Suite("minimist", "tape test/*.js", TAPE, "index.js", r"^# (.+)\n(?:ok.*\n)*not ok", True),
    "go": Suite("go-pflag", "go test -vet=off -v .", GO, "*[!t].go", _GO),
    "go-held": Suite("go-semver", "go test -vet=off .", GO, "*[!t].go", _GO, True),
    "cargo": Suite("rust-semver", "cargo test --offline --tests --no-fail-fast", RUST, "src/*.rs", _RUST),
    "minitest": Suite("ruby-builder", _MINITEST, RUBY, "lib/builder/xml*.rb", r"^\w+#(test_\w+)", True),
    "junit": Suite("libcommons-codec-java", _JUNIT, JAVA, "src/main/**/language/[SM]*[xe].java", r"^\d+\) (\w+)"),
    "phpunit": Suite("php-doctrine-inflector", _PHPUNIT, PHP, "lib/**/Inflector.php", r"^\d+\) \S+::(\w+)", True),
}  # fmt: skip
_TRIES = 14
_PLACE = re.compile(r"([\w.-]+\.\w+)(?::|\", line )(\d+)")


class Fault(NamedTuple):
    file: Path
    line: int
    """The statement goes under this line."""
    statement: str


def run(command: str, folder: Path) -> tuple[str, int]:
    try:
        done = subprocess.run(
            ["timeout", "300", "bash", "-c", command], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
    except OSError as error:
        raise SystemExit(f"{folder} is missing ({error.strerror}). Run digest_projects.sh first.") from None
    return done.stdout.decode(errors="replace"), done.returncode


@contextmanager
def _planted(faults: list[Fault]) -> Iterator[None]:
    with ExitStack() as undo:
        for fault in sorted(faults, reverse=True):
            text = fault.file.read_text()
            undo.callback(fault.file.write_text, text)
            lines = text.split("\n")
            lines.insert(fault.line, fault.statement)
            fault.file.write_text("\n".join(lines))
        yield


def _candidates(suite: Suite, folder: Path, way: int, chance: random.Random) -> list[Fault]:
    opener = (way == 2 and suite.language.text_opener) or suite.language.opener
    found = [
        Fault(file, number, f"{opens[1]}    {suite.language.faults[way].format(MARKS[way])}")
        for file in sorted(folder.glob(suite.sources))
        for number, line in enumerate(file.read_text().split("\n"), 1)
        if (opens := re.match(opener, line))
    ]
    return chance.sample(found, min(len(found), _TRIES))


def broken(suite: Suite, projects: Path, seed: int) -> tuple[str, int, list[list[list[str]]]]:
    """A run's output and status, and for each cause that it shows the spellings of its message, tests and place."""
    folder, chance = projects / suite.project, random.Random(seed)
    chosen: list[tuple[Fault, str, list[str], str]] = []
    output, status = "", 0
    for way, mark in enumerate(MARKS):
        for fault in _candidates(suite, folder, way, chance):
            with _planted([fault]):
                alone, _ = run(suite.command, folder)
            tests = sorted(set(re.findall(suite.failed, alone, re.MULTILINE)))
            if not tests or mark not in alone or any(fault[:2] == other[0][:2] for other in chosen):
                continue
            with _planted([fault, *(other[0] for other in chosen)]):
                together = run(suite.command, folder)
            if all(other[1] in together[0] for other in chosen) and mark in together[0]:
                chosen.append((fault, mark, tests, alone))
                output, status = together
                break
    causes = [
        [[mark], tests, _places(fault, _placed(alone, folder), [c[0] for c in chosen])]
        for fault, mark, tests, alone in chosen
    ]
    return output, status, causes


def _placed(output: str, folder: Path) -> set[tuple[str, str]]:
    """The places that a run names in the project's own files."""
    own = {file.name for file in folder.rglob("*") if "node_modules" not in file.parts}
    return {place for place in _PLACE.findall(output) if place[0] in own}


def _places(fault: Fault, named: set[tuple[str, str]], faults: list[Fault]) -> list[str]:
    """An error's place is where it was planted. A wrong result shows only where it is noticed."""
    is_result = "return" in fault.statement
    places = named if is_result else {(fault.file.name, str(fault.line + 1))}
    spellings = []
    for name, line in sorted(places):
        moved = int(line) + sum(
            other.file.name == name and other.line < int(line) for other in faults if other != fault
        )
        spellings += [f"{name}:{moved}", f'{name}", line {moved}']
    return spellings
