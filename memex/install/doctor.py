"""Everything that can make memex fail silently, each with its fix."""

import importlib
import os
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import fields
from pathlib import Path

from memex import __version__, config, hosts, paths, routing
from memex.caller import Caller
from memex.errors import MemexError
from memex.execute import confinement
from memex.gates.settings import for_project
from memex.hosts.plan import Finding
from memex.hosts.settings import HookSettings
from memex.install import drift, receipts, wiring
from memex.install.validate import validate
from memex.memory import bank_commands
from memex.session import faults
from memex.text.budget import human_size, plural

_LOW_SPACE = 200 * 1000**2


def examine(caller: Caller) -> list[Finding]:
    findings = []
    for check in (_python, _storage, _settings, _memory, _execution, _hosts, _faults):
        try:
            findings += check(caller)
        except MemexError as error:
            findings.append(Finding(str(error), "Then run `memex doctor` again."))
    return list(dict.fromkeys(findings))


def report(findings: list[Finding]) -> str:
    lines = []
    for finding in findings:
        lines.append(f"{'FAIL' if finding.is_failure else 'warn' if finding.fix else 'ok  '} {finding.text}")
        lines += [f"     {finding.fix}"] if finding.fix else []
    return "\n".join(lines)


def sections() -> list[type[config.Section]]:
    """Every table of settings."""
    package = Path(config.__file__).parent
    for file in sorted(package.rglob("*settings.py")):
        importlib.import_module(".".join(file.relative_to(package.parent).with_suffix("").parts))
    return [section for section in config.Section.__subclasses__() if section.__module__.startswith("memex.")]


def _python(_: Caller) -> list[Finding]:
    about = f"memex {__version__}, Python {sys.version.split()[0]}, SQLite {sqlite3.sqlite_version}"
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute("CREATE VIRTUAL TABLE probe USING fts5 (text)")
        except sqlite3.OperationalError:
            fix = "Install memex with a Python from python.org, Homebrew or `uv python install`."
            return [Finding(f"{about}, without the FTS5 that search needs", fix)]
    return [Finding(f"{about} with FTS5")]


def _storage(_: Caller) -> list[Finding]:
    try:
        folder = paths.private_dir()
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return [Finding(f"{paths.data_dir()} cannot be written: {error.strerror}", "Fix that, or set MEMEX_HOME.")]
    free = shutil.disk_usage(folder).free
    fix = "Free some space; `memex purge --yes` deletes this project's logs and index." if free < _LOW_SPACE else ""
    findings = [Finding(f"Data is in {folder}, with {human_size(free)} free", fix, warning=True)]
    for aside in sorted(folder.glob("*.corrupt-*[0-9]")):
        findings.append(Finding(f"A damaged database was set aside as {aside}", "Delete it if unneeded.", warning=True))
    return findings


def _settings(caller: Caller) -> list[Finding]:
    root, findings = caller.project.root, []
    tables = {section.table: section for section in sections()}
    for file, trusted in ((config.user_file(), True), (root / config.PROJECT_FILE, False)):
        for table, values in config.read(file).items():
            known = {field.name: field for field in fields(tables[table])} if table in tables else {}
            for key in values if isinstance(values, dict) else [""] if table != "version" else []:
                name = f"{table}.{key}".rstrip(".")
                if trusted and key in getattr(tables.get(table), "subtables", ()):
                    continue
                if key not in known:
                    findings.append(Finding(f"{file}: `{name}` is not a setting", "Check its spelling.", True))
                elif not trusted and "merge" not in known[key].metadata:
                    fix = f"Move it to {config.user_file()}."
                    findings.append(Finding(f"{file}: a project cannot set `{name}`, so it is ignored", fix, True))
    for section in tables.values():
        config.load(section, root)
    for_project(caller.project)
    routing.trigger_programs()
    if os.environ.get("MEMEX_DISABLE", "") not in ("", "0", "false"):
        findings.append(Finding("MEMEX_DISABLE switches every hook off", "Unset it to use them.", warning=True))
    if not config.load(HookSettings, root).enabled:
        findings.append(Finding("Hooks are switched off here", "Remove `enabled = false` under [hooks].", True))
    return findings or [Finding("Settings and rules are valid")]


def _memory(_: Caller) -> list[Finding]:
    return [Finding(text, fix) for text, fix in bank_commands.problems()]


def _execution(caller: Caller) -> list[Finding]:
    findings = [Finding(line) for line in confinement.describe(caller)]
    fix = "Where that matters, do not approve memex's tools that run code."
    findings += [Finding(line, fix, warning=True) for line in confinement.unhonoured(caller)]
    needs = {"git": "Memory has no history or work log", "node": "JavaScript and TypeScript cannot run"}
    for program, loss in needs.items():
        if not shutil.which(program):
            findings.append(Finding(f"{loss}: `{program}` is not on PATH", f"Install {program}.", warning=True))
    return findings


def _hosts(caller: Caller) -> list[Finding]:
    findings = []
    for host in [hosts.get(caller.platform)] if caller.platform else hosts.found():
        wired = [root for root in (None, caller.project.root) if wiring.is_wired(host, root)]
        for root in wired:
            findings += validate(host, root)
        if wired:
            findings += [*drift.newer_than_tested(host), *drift.silent_hooks(host, wired[0])]
        elif host.runtime or not receipts.load().sharing(host.id, None):
            fix = f"Run `memex setup install --platform {host.id}`."
            findings.append(Finding(f"{host.name} is here, but install has not wired it", fix, warning=True))
    return findings or [Finding("No agent host was found", "Install one, then run `memex setup install`.", True)]


def _faults(_: Caller) -> list[Finding]:
    if not (recent := faults.recent()):
        return [Finding("No hook errors in the last day")]
    last = recent[-1]
    when = time.strftime("%H:%M", time.localtime(last.at))
    text = f"{plural(len(recent), 'hook or server error')} in the last day; at {when}, in {last.where}: {last.message}"
    return [Finding(text, f"The calls went through unchanged. Details are in {faults.log_file()}.", warning=True)]
