"""One run from start to end: judge it, confine it, log it, and digest what it printed."""

import os
import re
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from memex import config, paths
from memex.access import caches, environment, places, secret_variables
from memex.caller import Caller
from memex.digest import check_budget, digest
from memex.digest.keeping import cap_for
from memex.digest_settings import DigestSettings
from memex.errors import NotFound, Refused
from memex.execute import file_content, languages, private_tmp, refusals, status_notes
from memex.execute.confinement import Confinement, confine
from memex.execute.log import Log, make_temp
from memex.execute.request import Request, check
from memex.execute.settings import MIB, RunSettings
from memex.housekeeping import expire_logs_if_due
from memex.store import runs
from memex.store.retention import remove_tree
from memex.text.budget import size
from memex_sandbox import Access, Job, Limits, Runner, SandboxError

TIMED_OUT, KILLED = 124, 137


@dataclass(frozen=True)
class Executed:
    text: str
    ref: str | None
    bytes_in: int
    bytes_out: int
    exit_code: int
    timed_out: bool
    sandbox: str
    """The profile that held, or `unconfined`."""


@dataclass(frozen=True)
class Finished:
    """A run that has ended and is not yet digested."""

    request: Request
    log: Log
    exit_code: int
    timed_out: bool
    sandbox: str
    note: str

    @property
    def size(self) -> int:
        return sum(ends.size for ends in self.log.ends)

    def reply(self, caller: Caller, *, budget: int, cap: int = 0, intent: str = "") -> Executed:
        run = self.log.run if self.log.run and self.log.run.stdout.exists() else None
        note = self.note if run else f"log not kept: {self.log.failure or 'it was purged meanwhile'}; {self.note}"
        command = self.request.text if self.request.language is languages.SHELL else ""
        result = digest(
            run.streams if run else self.log.remains(),
            budget=budget,
            cap=cap,
            intent=intent,
            command=command,
            exit_code=self.exit_code,
            ref=run.ref if run else None,
            note=note.removesuffix("; "),
            shell=caller.shell,
        )
        # A model that gets an empty reply cannot tell success from a fault.
        text = result.text or ("" if caller.shell else "[exit 0; no output]\n")
        return Executed(text, result.ref, self.size, size(text), self.exit_code, self.timed_out, self.sandbox)


def run_and_reply(
    caller: Caller, request: Request, cancel: threading.Event | None = None, *, intent: str, budget: int | None = None
) -> Executed:
    budget, cap = budget_for(caller, budget), cap_for(caller, budget)
    finished = perform(caller, request, cancel)
    executed = finished.reply(caller, budget=budget, cap=cap, intent=intent)
    expire_logs_if_due(added=finished.size)
    return executed


def budget_for(caller: Caller, budget: int | None) -> int:
    budget = config.load(DigestSettings, caller.project.root).budget if budget is None else budget
    check_budget(budget)
    return budget


def perform(caller: Caller, request: Request, cancel: threading.Event | None = None) -> Finished:
    settings = config.load(RunSettings)
    check(caller, request, settings)
    suffix = request.language.suffixes[0] if request.code is not None else ".sh"
    log, temp = Log(caller.project.id, request.text, suffix=suffix, source=request.source), make_temp()
    private = None
    try:
        with Runner() as runner:
            if caller.project.is_known:
                caches.prepare(request.text, caller.project.root)
            confinement = confine(caller, request, filter(None, (temp, log.files)), _readable(caller, request, log))
            job = _job(caller, request, settings, confinement, log, temp)
            if log.run and confinement.can_replace(private_tmp.SHARED):
                private = private_tmp.PrivateTmp.prepare(request.text, log.run.folder / "tmp", caller.project.id)
            if private:
                confinement = replace(confinement, policy=replace(confinement.policy, stand_in=private.stand_in))
            confined = (confinement.backend, confinement.policy) if confinement.backend else None
            outcome = runner.run(job, partial(log.write, 0), partial(log.write, 1), confined=confined, cancel=cancel)
    except BaseException as error:
        if private:
            private.collect()
        log.discard()
        if isinstance(error, SandboxError):
            raise Refused(f"The code could not be started: {error}. Run `memex doctor`.") from None
        raise
    finally:
        if temp:
            remove_tree(temp)
    # A program that is asked to stop may exit with 0.
    exit_code = TIMED_OUT if outcome.stopped == "time" else KILLED if outcome.stopped else outcome.exit_code
    left = [private.kept / name for name in private.collect()] if private else []
    note = "; ".join(filter(None, status_notes.for_run(caller, request.text, job, outcome, confinement, log, left)))
    if refusals.HALF_DONE in note:
        exit_code = exit_code or 1
    log.finish(exit_code)
    return Finished(request, log, exit_code, outcome.stopped == "time", confinement.name, note)


def _readable(caller: Caller, request: Request, log: Log) -> Iterator[Path]:
    """The run's script, and the folders of this project's runs that the code gives to `memex read`."""
    # Each path costs a mount, and only a traceback needs the script.
    if log.run and request.language is not languages.SHELL:
        yield log.script
    for ref in re.findall(r"\bmemex read (?:--raw )?([a-z0-9]{8})\b", request.text):
        with suppress(NotFound):
            if (run := runs.load(ref)).project == caller.project.id:
                yield run.folder


def _job(
    caller: Caller, request: Request, settings: RunSettings, confinement: Confinement, log: Log, temp: Path | None
) -> Job:
    cwd, root = Path(os.path.realpath(caller.cwd)), caller.project.root
    env = environment.for_project(secret_variables.for_caller(caller), cwd, root)
    env["MEMEX_RUN_DIR"] = str(log.files or temp or "")
    if temp:
        env |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(temp))
    if confinement.backend:
        env |= _for_sandbox(caller, request, confinement, env, temp)
    if request.file:
        env |= file_content.variables(request.file, request.code or "", temp, confinement.policy)
    code = request.file if request.code is None and request.file else request.text
    argv, stdin = request.language.command(code, languages.Site(env, root, log.script))
    seconds = request.timeout or settings.timeout
    limits = Limits(seconds, int(settings.log_mb * MIB), settings.memory_mb * MIB, settings.processes)
    job = Job(argv, cwd, env, stdin.encode("utf-8", "surrogateescape"), limits, temp, confinement.forbidden())
    return replace(job, reserved=confinement.reserved, urgent=confinement.urgent(), harmless=places.GRANTS_NOTHING)


def _for_sandbox(
    caller: Caller, request: Request, confinement: Confinement, outer: Mapping[str, str], temp: Path | None
) -> dict[str, str]:
    """The variables that make tools behave in the sandbox as they do outside."""
    env, path = {}, outer["PATH"].split(os.pathsep)
    if caller.permissions.fences:
        path = [folder for folder in path if confinement.policy.access(Path(folder).resolve()) is not Access.NONE]
    can_wrap_git = caller.project.git_dir and all(shutil.which(name, path=outer["PATH"]) for name in ("git", "bash"))
    if can_wrap_git and (guarded := confinement.guarded()):
        for name, listed in (("MEMEX_GUARDED", guarded), ("MEMEX_MISREAD", confinement.misread_by_git())):
            env[name] = "\n".join(map(str, listed))[: languages.LARGEST_ARGUMENT // 4]
        path.insert(0, str(languages.LAUNCHERS / "bin"))
    if temp and confinement.name != "off":
        # Java and zsh ignore TMPDIR.
        env["JAVA_TOOL_OPTIONS"] = f'-Djava.io.tmpdir="{temp}" {outer.get("JAVA_TOOL_OPTIONS", "")}'.strip()
        env["TMPPREFIX"] = f"{temp}/zsh"
        env |= caches.variables(request.text, confinement.root, temp, outer)
    npmrc = (paths.home() / ".npmrc").resolve()
    if temp and confinement.policy.access(npmrc) is Access.NONE:
        env |= environment.for_hidden_npmrc(temp, outer)
    return env | {"PATH": os.pathsep.join(path)}
