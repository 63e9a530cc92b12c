"""Record real tools' output of each kind, with the items that a digest of it must hold.

benchmarks/digest_projects.sh FOLDER
python -m benchmarks.digest_record FOLDER [NAME[:SEED]...]

Cases go to FOLDER/cases. Labels come from the tools: from a second, machine-readable run, or from a run of one fault.
"""

import argparse
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.digest_cases import plain
from benchmarks.digest_suites import SUITES, broken, run

Items = list[list[list[str]]]
"""For each item, its parts; for each part, its spellings."""


class Recording(NamedTuple):
    kind: str
    folder: str
    command: str
    items: Callable[[str], Items]
    other: str = ""
    """The command whose output `items` reads, if it is another."""
    held_out: bool = False
    prepare: str = ""
    run_as: str = ""
    """What is run in the command's place."""


def _each(pattern: str) -> Callable[[str], Items]:
    """An item for each match, whose groups are its parts."""
    return lambda text: [[[part] for part in found.groups() if part] for found in re.finditer(pattern, text, re.M)]


def _findings(text: str) -> Items:
    """A finding needs its file, its line, and every word of its message."""
    found = re.findall(r"^(?:\S*/)?([^\s:/(]+)[:(](\d+)\S* (?:(?:error|warning|note)\S*: )?(.+)", text, re.M)
    return [
        [[file], [f":{line}", f"({line},", f"{line}:", f"row={line} "], *([w] for w in re.findall(r"\w+", said))]
        for file, line, said in found
    ]


def _first_of_each_status(text: str) -> Items:
    firsts = {
        status: time for time, status in reversed(re.findall(r'(\d\d:\d\d:\d\d).*(?:" |status\W+)(\d{3})\b', text))
    }
    return [[[status], [time]] for status, time in firsts.items()]


_PLAN = """mkdir -p plan && cd plan && rm -rf * && write() {{ for i in $(seq {count}); do
echo "resource \\"terraform_data\\" \\"app_$i\\" {{ input = {{ image = \\"shop/app$i:$1\\", replicas = 3 }} }}"
[ $((i % $2)) = 0 ] || echo "resource \\"terraform_data\\" \\"db_$i\\" {{ triggers_replace = $((i % 17 ? 0 : $1)) }}"
done >main.tf; }}; write 1 9999; tofu apply -auto-approve >/dev/null; write 2 13"""
_SERVICE = """cat >app.py <<'END'
import itertools
calls = itertools.count()
def app(request, start):
    n = next(calls)
    start("503 Busy" if 900 < n < 1000 else "404 Missing" if n % 700 == 699 else "200 OK", [])
    return [b"x" * (n % 40)]
END
{server} >service.log 2>&1 & sleep 3
for i in $(seq 8); do
curl -s "http://127.0.0.1:{port}/{path}?n=[1-250]" 127.0.0.1:{port}/$i >/dev/null; sleep 1
done; kill $!"""
_ESLINT = "eslint --no-eslintrc --rule '{no-var: 2, eqeqeq: 1, no-unused-vars: 1, curly: 1}' lib"
_CLIPPY = "touch src/lib.rs; cargo clippy --offline {} -- -W clippy::pedantic -W clippy::implicit_return"
_GOLANGCI = "golangci-lint run --max-same-issues 0 --max-issues-per-linter 0 -E revive,gocritic"
_TSC = "tsc --noEmit --allowJs --checkJs --strict --noResolve --typeRoots none {} lib/hpack/[dt]*.js"
_SCRIPTS = "/usr/bin/ldd /usr/bin/zgrep /usr/bin/zdiff"
_CHANGES = _each(r"# (\S+) (?:will|must) be (\w+)")
_DESTROYED = _each(r"# (\S+) (?:will|must) be (destroyed|replaced)")
_LINES, _DEFINITIONS = _each(r"^(.*\w.*)$"), _each(r"^ *(?:def|class) (\w+)")
_SOUNDEX = "src/main/java/org/apache/commons/codec/language/Soundex.java"
_CHART = "rm -rf shop; helm create shop"


def _build(
    folder: str, file: str, line: int, slip: str, command: str, message: str, held_out: bool = False
) -> Recording:
    """A build with one slip planted under a line. A digest needs its message, its place and its line of source."""
    planted = f"cp {file} whole; sed -i '{line}a {slip}' {file}; {command}; status=$?; mv whole {file}; exit $status"
    place = [f"{Path(file).name}{between}{line + 1}" for between in (":", "(", '", line ', " line ", " on line ")]

    def items(text: str) -> Items:
        shown = plain(text)
        return [[each] for each in ([message], place, [slip]) if any(spelling in shown for spelling in each)]

    return Recording("build", folder, command, items, held_out=held_out, run_as=planted)


RECORDINGS = {
    "go-build": _build("go-pflag", "bool.go", 5, "var total = zq_quota + 1", "go build -x .", "undefined: zq_quota"),
    "cargo-build": _build(
        "rust-semver",
        "src/eval.rs",
        1,
        "const TOTAL: u8 = zq_quota + 1;",
        "cargo build --offline -v",
        "cannot find value `zq_quota`",
    ),
    "javac": _build(
        "libcommons-codec-java",
        _SOUNDEX,
        54,
        "int total = zq_quota + 1;",
        f"javac -verbose -Xlint:all -encoding UTF-8 -d out -sourcepath src/main/java {_SOUNDEX}",
        "variable zq_quota",
        True,
    ),
    "pip-wheel": _build(
        "toolz",
        "setup.py",
        5,
        "total = zq_quota + 1",
        "pip wheel -vv --no-index --no-build-isolation -w wheels .",
        "name 'zq_quota' is not defined",
    ),
    "compileall": _build(
        "toolz",
        "toolz/recipes.py",
        2,
        "total = zq_quota +",
        "python -m compileall -f toolz ../venv/lib/*/site-packages/_pytest",
        "invalid syntax",
        True,
    ),
    "node-require": _build(
        "des.js",
        "lib/des/cbc.js",
        2,
        "var total = zq_quota + 1;",
        "NODE_DEBUG=module node lib/des.js",
        "zq_quota is not defined",
    ),
    "helm-debug": _build(
        "shop",
        "templates/service.yaml",
        3,
        "total: {{ .Values.zq_quota.size }}",
        "helm template --debug .",
        "nil pointer evaluating",
    ),
    "tofu-trace": _build(
        "plan",
        "main.tf",
        1,
        "locals { total = var.zq_quota }",
        "TF_LOG=debug tofu validate",
        "undeclared input variable",
        True,
    ),
    "ruff": Recording(
        "findings",
        "toolz",
        "ruff check --select B,SIM,UP,RET,C4 .",
        _findings,
        "ruff check --select B,SIM,UP,RET,C4 --output-format concise .",
    ),
    "ruff-json": Recording(
        "findings",
        "inflection",
        "ruff check --select D,UP --output-format json .",
        _findings,
        "ruff check --select D,UP --output-format concise .",
        True,
    ),
    "mypy": Recording("findings", "cachetools", "mypy --strict src", _findings),
    "pylint": Recording("findings", "cachetools", "pylint src", _findings, held_out=True),
    "eslint": Recording(
        "findings", "des.js", _ESLINT, lambda text: _findings(re.sub(r"\[\w+/", "[", text)), f"{_ESLINT} -f unix"
    ),
    "oxlint": Recording(
        "findings",
        "hpack.js",
        "oxlint -W pedantic lib",
        lambda text: _findings(re.sub(r"\[\w+/.*", "", text)),
        "oxlint -W pedantic -f unix lib",
        True,
    ),
    "tsc": Recording("findings", "hpack.js", _TSC.format("--pretty"), _findings, _TSC.format("")),
    "clippy": Recording(
        "findings",
        "rust-semver",
        _CLIPPY.format(""),
        lambda text: _findings(re.sub(r"(?m): help: .*", "", text)),
        _CLIPPY.format("--message-format short"),
    ),
    "golangci-lint": Recording("findings", "go-semver", _GOLANGCI, _findings),
    "shellcheck": Recording("findings", ".", f"shellcheck {_SCRIPTS}", _findings, f"shellcheck -f gcc {_SCRIPTS}"),
    "rubocop": Recording(
        "findings", "ruby-builder", "rubocop lib/builder/xmlbase.rb lib/builder/xchar.rb", _findings, held_out=True
    ),
    "tofu": Recording(
        "plan",
        "plan",
        "tofu plan",
        lambda text: _CHANGES(re.sub(r"\x1b\[\d+m", "", text)),
        prepare=_PLAN.format(count=30),
    ),
    "tofu-large": Recording(
        "plan", "plan", "tofu plan -no-color", _DESTROYED, held_out=True, prepare=_PLAN.format(count=200)
    ),
    "gunicorn": Recording(
        "service",
        ".",
        "cat service.log",
        _first_of_each_status,
        prepare=_SERVICE.format(
            server="gunicorn -b 127.0.0.1:18431 --access-logfile - app:app", port=18431, path="cart"
        ),
    ),
    "http.server": Recording(
        "service",
        ".",
        "cat service.log",
        _first_of_each_status,
        held_out=True,
        prepare=_SERVICE.format(server="python -m http.server -b 127.0.0.1 18432", port=18432, path="app.py"),
    ),
    "helm": Recording(
        "document",
        ".",
        "helm template shop --set ingress.enabled=true,autoscaling.enabled=true",
        _LINES,
        prepare=_CHART,
    ),
    "helm-help": Recording("document", ".", "helm upgrade --help", _LINES),
    "kubectl-help": Recording("document", ".", "kubectl get --help", _LINES, held_out=True),
    "gh-help": Recording("document", ".", "gh api --help", _LINES),
    "gh-reference": Recording("document", ".", "gh help reference", _each(r"^## (gh [\w-]+)")),
    "glab-help": Recording("document", ".", "glab api --help", _LINES, held_out=True),
    "compose-help": Recording("document", ".", "docker-compose up --help; docker-compose --help", _LINES),
    "diff": Recording("document", "toolz", "diff -u toolz/dicttoolz.py toolz/recipes.py", _LINES),
    "xargs-cat": Recording("document", "cachetools", "find src -name '[fk]*.py' | xargs cat", _LINES),
    "source": Recording("document", "toolz", "cat toolz/functoolz.py toolz/itertoolz.py", _DEFINITIONS),
    "source-held": Recording("document", "tabulate", "cat tabulate/__init__.py", _DEFINITIONS, held_out=True),
}


def record(name: str, projects: Path) -> dict[str, object]:
    tool, _, seed = name.partition(":")
    if suite := SUITES.get(tool):
        output, status, items = broken(suite, projects, int(seed or 1))
        kind, command, held_out = "tests", suite.command, suite.held_out
    else:
        kind, folder, command, items_in, other, held_out, prepare, run_as = RECORDINGS[tool]
        run(prepare, projects)
        output, status = run(run_as or command, projects / folder)
        items = items_in(run(other, projects / folder)[0] if other else output)
    return {
        "kind": kind,
        "command": command,
        "exit_code": status,
        "held_out": held_out,
        "output": output,
        "items": items,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("names", nargs="*", default=[*RECORDINGS, *(f"{name}:{n}" for name in SUITES for n in (1, 2))])
    args = parser.parse_args()
    tools = [args.folder / "venv/bin", args.folder / "node_modules/.bin", os.environ["PATH"]]
    os.environ |= {"PATH": os.pathsep.join(map(str, tools)), "PYTHONDONTWRITEBYTECODE": "1"}
    (args.folder / "cases").mkdir(exist_ok=True)
    for name in args.names:
        case = record(name, args.folder)
        print(name, f"{len(str(case['output'])):,} bytes,", len(case["items"]), "items", flush=True)
        if case["items"]:
            (args.folder / "cases" / f"{name.replace(':', '-')}.json").write_text(json.dumps(case))


if __name__ == "__main__":
    main()
