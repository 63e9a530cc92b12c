"""One run from start to end: judge it, confine it, log it, and digest what it printed."""

import math
import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import memex_sandbox
from memex import config
from memex.digest import check_budget, digest
from memex.digest.settings import DigestSettings
from memex.errors import BadInput, MemexError, Refused
from memex.store.retention import remove_tree
from memex.text.budget import size
from memex.text.encoding import read_text
from memex.tools import confinement as confining
from memex.tools.caller import Caller
from memex.tools.confinement import UNCONFINED, Confinement
from memex.tools.execution import content, environment, languages, refusals, rules
from memex.tools.execution.languages import Language
from memex.tools.execution.log import Log, make_temp
from memex.tools.execution.settings import MIB, RunSettings, SandboxSettings
from memex.tools.retention import sweep_if_due

TIMED_OUT = 124
_LARGEST_CODE = 16 * MIB


@dataclass(frozen=True)
class Request:
    language: Language
    code: str | None
    """Without it, `file` itself runs."""
    file: Path | None = None
    timeout: float | None = None
    sandbox: str | None = None
    source: str = ""

    @property
    def text(self) -> str:
        return languages.as_typed(self.language, None, self.file)[1] if self.code is None else self.code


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

    def reply(self, caller: Caller, *, budget: int, intent: str = "") -> Executed:
        run = self.log.run
        result = digest(
            run.streams if run else self.log.remains(),
            budget=budget,
            intent=intent,
            command=self.request.text if self.request.language is languages.SHELL else "",
            exit_code=self.exit_code,
            ref=run.ref if run else None,
            note=self.note,
            shell=caller.shell,
        )
        # A model that gets an empty reply cannot tell success from a fault.
        text = result.text or ("" if caller.shell else "[exit 0; no output]\n")
        return Executed(text, result.ref, self.size, size(text), self.exit_code, self.timed_out, self.sandbox)


def run_and_reply(
    caller: Caller, request: Request, cancel: threading.Event | None = None, *, intent: str, budget: int | None = None
) -> Executed:
    budget = budget_for(caller, budget)
    finished = perform(caller, request, cancel)
    executed = finished.reply(caller, budget=budget, intent=intent)
    sweep_if_due(added=finished.size)
    return executed


def budget_for(caller: Caller, budget: int | None) -> int:
    budget = config.load(DigestSettings, caller.project.root).budget if budget is None else budget
    check_budget(budget)
    return budget


def perform(caller: Caller, request: Request, cancel: threading.Event | None = None) -> Finished:
    settings = config.load(RunSettings)
    _check(caller, request, settings)
    suffix = request.language.suffixes[0] if request.code is not None else ".sh"
    log, temp = Log(caller.project.id, request.text, suffix=suffix, source=request.source), make_temp()
    try:
        return _perform(caller, request, settings, log, temp, cancel)
    except MemexError:
        log.discard()
        raise
    except BaseException:
        log.finish(130)
        raise
    finally:
        if temp:
            remove_tree(temp)


def _check(caller: Caller, request: Request, settings: RunSettings) -> None:
    if request.timeout is not None and not 0 < request.timeout < math.inf:
        raise BadInput(f"The timeout must be a number of seconds above zero, not {request.timeout:g}.")
    if not os.path.isdir(caller.cwd):
        raise BadInput(f"The folder {caller.cwd} no longer exists. Change to one that does.")
    if request.code is not None:
        if not request.code.strip():
            raise BadInput("There is no code to run. Give a command or a script.")
        if "\0" in request.code or len(request.code) > _LARGEST_CODE:
            raise BadInput("The code holds a NUL character or is over 16 MiB. Keep data in a file, and read it there.")
    commands = languages.as_typed(request.language, request.code, request.file)
    if request.file:
        content.check_size(request.file, request.code, settings.file_mb * MIB)
        if request.code is None and request.language is languages.SHELL:
            commands.append(read_text(request.file))
    rulings = [ruling for command in commands if (ruling := caller.permissions.command(command))]
    if rulings:
        raise Refused(min(rulings, key=lambda ruling: ruling.decision != "deny").message)


def _perform(
    caller: Caller, request: Request, settings: RunSettings, log: Log, temp: Path | None, cancel: threading.Event | None
) -> Finished:
    cwd, root = Path(os.path.realpath(caller.cwd)), caller.project.root
    rules.make_caches(request.text)
    confinement = confining.confine(
        caller,
        request.sandbox,
        writable=[folder for folder in (temp, log.files) if folder],
        readable=[log.script] if log.run else [],
        subject=request.file,
    )
    kept = environment.without_secrets(os.environ, config.load(SandboxSettings, root).env)
    env = environment.for_project(kept, cwd, root) | _own_variables(request, confinement, log, temp)
    setting = languages.Setting(env, root, log.script)
    if request.code is None and request.file:
        command = request.language.for_file(request.file, setting)
    else:
        command = request.language.for_code(request.text, setting)
    limits = memex_sandbox.Limits(
        request.timeout or settings.timeout, int(settings.log_mb * MIB), settings.memory_mb * MIB, settings.processes
    )
    try:
        outcome = memex_sandbox.run(
            memex_sandbox.Job(command.argv, cwd, env, os.fsencode(command.stdin), limits, temp),
            partial(log.write, 0),
            partial(log.write, 1),
            confined=(confinement.backend, confinement.policy) if confinement.backend else None,
            cancel=cancel,
        )
    except memex_sandbox.SandboxError as error:
        raise Refused(f"{command.argv[0]} could not be started: {error}. Run `memex doctor`.") from None
    # A program that is asked to stop may exit with 0.
    exit_code = TIMED_OUT if outcome.stopped == "time" else 137 if outcome.stopped else outcome.exit_code
    log.finish(exit_code)
    out, err = (ends.joined().decode(errors="replace") for ends in log.ends)
    notes = [
        _why_stopped(outcome, limits),
        UNCONFINED if confinement.name == UNCONFINED else "",
        f"log not kept: {log.failure}" if log.failure else "",
        _tampering(confinement),
        refusals.explain(confinement, cwd, request.text, out, err, failed=exit_code != 0),
        refusals.dropped_variables(os.environ.keys() - kept.keys(), request.text, err + out if exit_code else ""),
    ]
    return Finished(
        request, log, exit_code, outcome.stopped == "time", confinement.name, "; ".join(filter(None, notes))
    )


def _own_variables(request: Request, confinement: Confinement, log: Log, temp: Path | None) -> dict[str, str]:
    env = {"MEMEX_RUN_DIR": str(log.files or temp or "")}
    if request.file:
        env |= content.variables(request.file, request.code or "", temp)
    if temp:
        env |= environment.for_temp(os.environ, temp)
        npmrc = Path(os.path.realpath(Path.home() / ".npmrc"))
        if confinement.policy.access(npmrc) is memex_sandbox.Access.NONE and (safe := rules.npm_settings()) is not None:
            with suppress(OSError):
                (temp / ".npmrc").write_bytes(safe)
                env["NPM_CONFIG_USERCONFIG"] = os.environ.get("NPM_CONFIG_USERCONFIG", str(temp / ".npmrc"))
    return env


def _why_stopped(outcome: memex_sandbox.Outcome, limits: memex_sandbox.Limits) -> str:
    match outcome.stopped:
        case "time":
            return f"timed out after {limits.seconds:g} s; raise timeout for more"
        case "output":
            return f"stopped: output passed the log limit of {limits.output / MIB:g} MiB ([run] log_mb)"
        case "memory":
            return f"stopped: memory passed the limit of {limits.memory / MIB:g} MiB ([run] memory_mb)"
        case "processes":
            return f"stopped: over the limit of {limits.processes} processes ([run] processes)"
        case "cancel":
            return "cancelled"
    return "background processes were ended; start lasting ones in the host's shell" if outcome.lingered else ""


def _tampering(confinement: Confinement) -> str:
    changed = [os.path.relpath(path, confinement.root) for path in confinement.changed()]
    return f"{', '.join(changed[:3])} changed, which the sandbox could not prevent; tell the user" if changed else ""
