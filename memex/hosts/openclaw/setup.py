"""Wiring memex into OpenClaw: the plugin's files, and both exclusive slots."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from memex import __version__
from memex.hosts import programs
from memex.hosts.diagnosis import competing_filters
from memex.hosts.edits import MARK, OwnFile
from memex.hosts.events import Json, list_of, object_of
from memex.hosts.json_edits import JSONC, Change, JsonFile, Member, Value
from memex.hosts.openclaw import config, permissions, places
from memex.hosts.plan import Edit, Finding, Plan, Target

ID = "memex"
PLUGIN = Path(__file__).with_name("plugin")
NO_PROJECT = "OpenClaw has no settings for one project."
_REINSTALL = "Run `memex setup install --platform openclaw`."
_NOTES = [
    "memex is now OpenClaw's context engine and its memory. memory-core is off until you uninstall; its files stay.",
    "Restart the gateway to load it: openclaw gateway restart",
]


def plan(target: Target) -> Plan:
    if target.root:
        return Plan([], [f"{NO_PROJECT} Install memex there without --project."])
    folder = places.plugin_dir()
    files: list[Edit] = [
        OwnFile(folder / source.name, _installed(source, target))
        for source in sorted(PLUGIN.iterdir())
        if source.suffix in (".js", ".json")
    ]
    changes: list[Change] = [
        Member(("plugins", "load", "paths"), str(folder)),
        Member(("plugins", "allow"), ID, starts_list=False),
        Value(("plugins", "entries", ID, "enabled"), True),
        Value(("plugins", "entries", "memory-core", "enabled"), False),
        Value(("plugins", "slots", "contextEngine"), ID),
        Value(("plugins", "slots", "memory"), ID),
    ]
    return Plan([*files, JsonFile(places.config_file(), changes, f"{JSONC} JSON5")], _NOTES)


def check(target: Target) -> list[Finding]:
    if target.root:
        # Only an earlier release records such an install, which wrote none of OpenClaw's files.
        fix = "Run `memex setup uninstall --platform openclaw --project`, and install there without --project."
        return [Finding(NO_PROJECT, fix, warning=True)]
    return [_run_plugin(), *_obstacles(config.read(places.config_file()))]


def _run_plugin() -> Finding:
    if not shutil.which("node"):
        return Finding("The plugin was not run, since Node is not on the PATH", "Add it, and try again.", warning=True)
    lines = programs.ask("node", str(places.plugin_dir() / "trial.js")).splitlines() or ["it recalled nothing"]
    if "recalled" in lines:
        return Finding("The plugin starts the sidecar, compacts a conversation and recalls its first turn")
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
    yield from competing_filters(file, {}, object_of(plugins, "entries"))


def _installed(source: Path, target: Target) -> str:
    text = source.read_text("utf-8")
    if source.suffix == ".json":
        return json.dumps({"$comment": f"{MARK}.", **json.loads(text), "version": __version__}, indent=2) + "\n"
    return f"// {MARK}.\n" + text.replace(
        "const INSTALLED = null", f"const INSTALLED = {json.dumps(str(target.launcher))}"
    )
