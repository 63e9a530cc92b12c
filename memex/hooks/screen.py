"""Saving the screen: what `quick.dismisses` needs of the rules, settings and host, in a file that loads at once."""

import marshal
from contextlib import suppress
from pathlib import Path

import memex_rules
from memex import config, files, paths, routing
from memex.digest_settings import DigestSettings
from memex.hooks import quick
from memex.hosts.host import Host
from memex.hosts.settings import HookSettings
from memex.memory.storage import usage
from memex.shaping import markers
from memex.shaping.settings import SMALLEST, ShapingSettings


def save(host: Host) -> None:
    # Stamped before they are read, so that an edit made meanwhile is not missed.
    sources = {str(path): quick.stamp(str(path)) for path in _sources()}
    replaces = host.abilities.replace_output and config.load(routing.RoutingSettings).mode != "hint"
    shaping, threshold = config.load(ShapingSettings), config.load(DigestSettings).threshold
    shortens = (shaping.tidy or shaping.remembers) and (replaces or host.abilities.plain_lists)
    triggers = routing.trigger_programs(with_views=shortens and host.abilities.plain_lists)
    screen = {
        "identity": quick.identity(),
        "sources": sources,
        "payload_limit": config.load(HookSettings).payload_limit,
        "threshold": min(threshold, SMALLEST) if shortens else threshold,
        "triggers": {word: " ".join(programs) for word, programs in triggers.items()},
        "tools": dict(host.dialect.tools),
        "tool_key": host.dialect.tool_key,
        "input_key": host.dialect.input_key,
        "output_key": host.dialect.output_key,
        "marker": markers.SIGN.encode(),
        "signs": [sign.encode() for sign in (*host.dialect.signs, usage.SIGN)],
        "idle_before": ["shell", "edit", "todo", "task", "mcp", "other", *(["read", "search"] if replaces else [])],
        "idle_events": [] if config.read(config.user_file()).get("gates") else ["stop"],
    }
    with suppress(OSError):
        files.write_atomic(paths.private_dir("run") / f"screen-{host.id}", marshal.dumps(screen))


def _sources() -> list[Path]:
    folders = (paths.config_dir() / "rules/commands", Path(memex_rules.__file__).parent / "commands")
    return [config.user_file(), *folders, *(file for folder in folders for file in folder.glob("*.toml"))]
