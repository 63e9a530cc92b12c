"""What would keep OpenClaw from using the installed plugin, and a real run of that plugin."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator

from memex.hosts.events import Json, list_of, object_of
from memex.hosts.inspect import competing_filters
from memex.hosts.openclaw import config, permissions, places
from memex.hosts.openclaw.setup import ID, NO_PROJECT
from memex.hosts.plan import Finding, Target

_SECONDS = 120
_REINSTALL = "Run `memex setup install --platform openclaw`."


def check(target: Target) -> list[Finding]:
    if target.root:
        return [Finding(NO_PROJECT, _REINSTALL)]
    return [_run_plugin(), *_obstacles(config.read(places.config_file()))]


def _run_plugin() -> Finding:
    if not (node := shutil.which("node")):
        return Finding("The plugin was not run, since Node is not on the PATH", "Add it, and try again.", warning=True)
    with tempfile.TemporaryDirectory(prefix="memex-") as scratch:
        try:
            done = subprocess.run(
                [node, places.plugin_dir() / "trial.js"],
                env={**os.environ, "MEMEX_HOME": scratch, "MEMEX_DISABLE": ""},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return Finding(f"The plugin gave no answer in {_SECONDS} s", _REINSTALL)
    if done.returncode == 0 and done.stdout.strip() == "recalled":
        return Finding("The plugin starts the sidecar, compacts a conversation and recalls its first turn")
    lines = done.stderr.strip().splitlines() or ["it recalled nothing"]
    return Finding(f"The plugin does not work: {next((x for x in lines if 'Error' in x), lines[0])[:300]}", _REINSTALL)


def _obstacles(settings: Json) -> Iterator[Finding]:
    file, plugins = places.config_file(), object_of(settings, "plugins")
    if plugins.get("enabled") is False:
        yield Finding(f"`plugins.enabled` is false in {file}, so no plugin loads", "Remove it.")
    if ID in list_of(plugins, "deny"):
        yield Finding(f"`plugins.deny` in {file} names memex", "Take memex out of that list.")
    if (allowed := list_of(plugins, "allow")) and ID not in allowed:
        yield Finding(f"`plugins.allow` in {file}, or in a file that it includes, lacks memex", 'Add "memex" to it.')
    if permissions.closed_by(object_of(settings, "tools"), ("memex_read", ID, "group:plugins")):
        yield Finding(
            f"`tools` in {file} hides memex's tools, so the agent cannot search and large results are not digested",
            'Add "memex" to `tools.allow`, or take it out of `tools.deny`.',
            warning=True,
        )
    entries = object_of(plugins, "entries")
    yield from competing_filters(file, {}, {name: object_of(entries, name).get("enabled") for name in entries})
