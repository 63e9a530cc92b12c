"""Wiring memex into OpenClaw: the plugin's files, and both exclusive slots."""

import json
from pathlib import Path

from memex import __version__
from memex.hosts.edits import MARK, OwnFile
from memex.hosts.json_edits import Change, Member, Value
from memex.hosts.openclaw import places
from memex.hosts.openclaw.config import Json5File, MemberOfAnyList
from memex.hosts.plan import Edit, Plan, Target

ID = "memex"
PLUGIN = Path(__file__).with_name("plugin")
NO_PROJECT = "OpenClaw has no settings for one project."
_NOTES = [
    "memex is now OpenClaw's context engine and its memory. memory-core is off until you uninstall; its files stay.",
    "Restart the gateway to load it: openclaw gateway restart",
]


def plan(target: Target) -> Plan:
    if target.root:
        return Plan([], (), [f"{NO_PROJECT} Install memex there without --project."])
    folder = places.plugin_dir()
    files: list[Edit] = [
        OwnFile(folder / source.name, _installed(source, target))
        for source in sorted(PLUGIN.iterdir())
        if source.suffix in (".js", ".json")
    ]
    changes: list[Change] = [
        Member(("plugins", "load", "paths"), str(folder)),
        MemberOfAnyList(("plugins", "allow"), ID),
        Value(("plugins", "entries", ID, "enabled"), True),
        Value(("plugins", "entries", "memory-core", "enabled"), False),
        Value(("plugins", "slots", "contextEngine"), ID),
        Value(("plugins", "slots", "memory"), ID),
    ]
    return Plan([*files, Json5File(places.config_file(), changes)], (), _NOTES)


def _installed(source: Path, target: Target) -> str:
    text = source.read_text("utf-8")
    if source.suffix == ".json":
        return json.dumps({"$comment": f"{MARK}.", **json.loads(text), "version": __version__}, indent=2) + "\n"
    return f"// {MARK}.\n" + text.replace(
        "const INSTALLED = null", f"const INSTALLED = {json.dumps(str(target.launcher))}"
    )
