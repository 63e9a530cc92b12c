"""A job of the user's, nightly or long-running, under launchd, systemd or cron."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memex import files, paths
from memex.errors import BadInput, NotFound, Refused
from memex.hosts import programs
from memex.install import launcher

LAUNCHD, SYSTEMD, CRON = SCHEDULERS = ("launchd", "systemd", "cron")
_PROGRAMS = {LAUNCHD: "launchctl", SYSTEMD: "systemctl", CRON: "crontab"}
_CARRIED = ("PATH", "MEMEX_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME")


@dataclass(frozen=True)
class Job:
    name: str
    """Letters and dashes, such as `dream`."""
    description: str
    arguments: Sequence[str]
    """What follows `memex`."""
    at: tuple[int, int] | None = None
    """The hour and minute of a nightly job. Without it, the job runs from login on."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Beside PATH and memex's folders, which are taken from this process. Never a secret: files hold it."""


def install(job: Job, scheduler: str | None = None) -> str:
    """Install `job`, in place of any earlier one of its name. Returns the scheduler that has it."""
    scheduler = scheduler or detect()
    if not shutil.which(_PROGRAMS[scheduler]):
        raise NotFound(f"{_PROGRAMS[scheduler]} is not on the PATH, so {scheduler} cannot be used. Choose another.")
    if any(character in str(_script_file(job.name)) for character in "\n\r"):
        raise BadInput("A scheduler cannot name a folder with a line break in it. Set MEMEX_HOME to another.")
    remove(job.name)
    if not launcher.path().exists():
        _write(launcher.path(), launcher.script(), 0o755)
    paths.private_dir("jobs")
    _write(_script_file(job.name), _script(job), 0o700)
    try:
        {LAUNCHD: _add_to_launchd, SYSTEMD: _add_to_systemd, CRON: _add_to_cron}[scheduler](job)
    except Refused:
        _script_file(job.name).unlink()
        remove(job.name)
        raise
    return scheduler


def remove(name: str) -> str | None:
    """Stop and remove the job. Returns the scheduler that had it."""
    scheduler = installed(name)
    if scheduler == LAUNCHD:
        _call(LAUNCHD, "bootout", f"gui/{os.getuid()}/{_plist(name).stem}", check=False)
        _plist(name).unlink()
    elif scheduler == SYSTEMD:
        units = [unit for unit in (_unit(name, "timer"), _unit(name, "service")) if unit.exists()]
        _call(SYSTEMD, "--user", "disable", "--now", units[0].name, check=False)
        for unit in units:
            unit.unlink()
        _call(SYSTEMD, "--user", "daemon-reload", check=False)
    elif scheduler == CRON:
        _call(CRON, "-", stdin=_without(_crontab(), name))
    _script_file(name).unlink(missing_ok=True)
    return scheduler


def installed(name: str) -> str | None:
    """The scheduler that has the job, if any. With no job, no program is run."""
    if _plist(name).exists():
        return LAUNCHD
    if _unit(name, "service").exists():
        return SYSTEMD
    in_cron = _script_file(name).exists() and shutil.which("crontab") and _without(table := _crontab(), name) != table
    return CRON if in_cron else None


def names() -> list[str]:
    return sorted(file.stem for file in (paths.data_dir() / "jobs").glob("*.sh"))


def log_file(name: str) -> Path:
    """What the job printed on its last start."""
    return paths.data_dir() / "jobs" / f"{name}.log"


def detect() -> str:
    if sys.platform == "darwin":
        return LAUNCHD
    # Containers and WSL often have systemctl and no user session behind it.
    if _call(SYSTEMD, "--user", "show-environment", check=False).returncode == 0:
        return SYSTEMD
    if shutil.which("crontab"):
        return CRON
    raise NotFound("There is no systemd user session and no crontab here. Install cron, or start memex yourself.")


def _script(job: Job) -> str:
    """Each scheduler quotes in its own way, so all that they are given is the path of this."""
    environment = {name: os.environ[name] for name in _CARRIED if os.environ.get(name)} | dict(job.environment)
    if "MEMEX_HOME" in environment:
        environment["MEMEX_HOME"] = str(paths.data_dir())
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in environment.items())
    command = shlex.join([str(launcher.path()), *job.arguments])
    return f"#!/bin/sh\n# {job.description}\n{exports}exec {command} >{shlex.quote(str(log_file(job.name)))} 2>&1\n"


def _add_to_launchd(job: Job) -> None:
    plist = _plist(job.name)
    agent: dict[str, object] = {"Label": plist.stem, "ProgramArguments": ["/bin/sh", str(_script_file(job.name))]}
    if job.at:
        agent |= {"StartCalendarInterval": {"Hour": job.at[0], "Minute": job.at[1]}, "ProcessType": "Background"}
    else:
        agent |= {"RunAtLoad": True, "KeepAlive": {"SuccessfulExit": False}}
    _write(plist, plistlib.dumps(agent).decode())
    _call(LAUNCHD, "bootstrap", f"gui/{os.getuid()}", str(plist))


def _add_to_systemd(job: Job) -> None:
    script = str(_script_file(job.name))
    for plain, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("$", "$$")):
        script = script.replace(plain, escaped)
    head = f"[Unit]\nDescription={job.description}\n\n"
    service = f'{head}[Service]\nExecStart=/bin/sh "{script}"\n'
    if job.at:
        # Persistent makes up for a night on which the machine was off.
        when = f"[Timer]\nOnCalendar=*-*-* {job.at[0]:02}:{job.at[1]:02}:00\nPersistent=true\n"
        _write(_unit(job.name, "timer"), f"{head}{when}\n[Install]\nWantedBy=timers.target\n")
        service += "Type=oneshot\nNice=10\n"
    else:
        service += "Restart=on-failure\nRestartSec=5\n\n[Install]\nWantedBy=default.target\n"
    _write(_unit(job.name, "service"), service)
    _call(SYSTEMD, "--user", "daemon-reload")
    _call(SYSTEMD, "--user", "enable", "--now", _unit(job.name, "timer" if job.at else "service").name)


def _add_to_cron(job: Job) -> None:
    table = _without(_crontab(), job.name)
    when = f"{job.at[1]} {job.at[0]} * * *" if job.at else "@reboot"
    # cron ends a command at a bare %, and not every cron takes the backslash off again.
    script = "\\%".join(shlex.quote(part) for part in str(_script_file(job.name)).split("%"))
    ending = "\n" if table and not table.endswith("\n") else ""
    _call(CRON, "-", stdin=f"{table}{ending}{when} /bin/sh {script} {_tag(job.name)}\n")


def _crontab() -> str:
    done = _call(CRON, "-l", check=False)
    reason = done.stderr.strip()
    # Taking a table that could not be read for an empty one would wipe the user's other jobs.
    if done.returncode and reason and "no crontab" not in reason and "No such file" not in reason:
        raise Refused(f"crontab -l failed: {reason.splitlines()[0]}. Make it work, then try again.")
    return done.stdout


def _without(table: str, name: str) -> str:
    return "".join(line for line in table.splitlines(keepends=True) if not line.rstrip().endswith(_tag(name)))


def _call(scheduler: str, *arguments: str, stdin: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
    done = programs.run(command := [_PROGRAMS[scheduler], *arguments], stdin)
    if check and done.returncode:
        reason = done.stderr.strip().partition("\n")[0].rstrip(".")
        raise Refused(f"{shlex.join(command)} failed: {reason}. Put that right, or choose another scheduler.")
    return done


def _write(file: Path, text: str, mode: int = 0o644) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    files.write_atomic(file, os.fsencode(text), mode=mode)


def _script_file(name: str) -> Path:
    return paths.data_dir() / "jobs" / f"{name}.sh"


def _plist(name: str) -> Path:
    return paths.home() / "Library/LaunchAgents" / f"memex.{name}.plist"


def _unit(name: str, kind: str) -> Path:
    return paths.config_home() / "systemd/user" / f"memex-{name}.{kind}"


def _tag(name: str) -> str:
    return f"# memex-{name}"
