"""Settings files that memex could edit but that their host would not load, so that no hook would run."""

from memex.errors import ConfigError
from memex.hosts.host import Host
from memex.hosts.json_edits import JsonFile
from memex.hosts.plan import Plan
from memex.hosts.toml_edits import TomlFile
from memex.install import changes
from memex.text import jsonc

_ENCODINGS = {"utf-8": "BOM", "utf-16-le": "UTF-16", "utf-16-be": "UTF-16BE"}
_FAULTS = {
    "BOM": "starts with a byte order mark",
    "UTF-16": "is saved as UTF-16",
    "UTF-16BE": "is saved as UTF-16",
    "legacy": "is not saved as UTF-8",
    "comment": "has a comment",
    "comma": "has a trailing comma",
    "JSON5": "is not valid JSON",
}


def refuse(host: Host, plan: Plan) -> None:
    """Raise ConfigError if `host` would reject a file that `plan` edits."""
    for edit in plan.edits:
        if isinstance(edit, JsonFile | TomlFile):
            for feature, place in _features(edit).items():
                if feature not in edit.accepts.split():
                    raise ConfigError(
                        f"{edit.path} {_FAULTS[feature]}{place}, so {host.name} rejects the whole file. "
                        "Nothing was changed; correct it and try again."
                    )
    if objection := plan.objection():
        raise ConfigError(f"{host.name} rejects {objection}. Nothing was changed; correct it and try again.")


def _features(edit: JsonFile | TomlFile) -> dict[str, str]:
    """What the file has beyond plain UTF-8 and plain JSON, each with its place."""
    file = changes.unchanged(edit)
    text, found = file.before or "", {}
    if file.mark:
        found[_ENCODINGS[changes.MARKS[file.mark]]] = ""
    if any("\udc80" <= character <= "\udcff" for character in set(text)):
        found["legacy"] = ""
    for feature, at in jsonc.extensions(text).items() if isinstance(edit, JsonFile) else ():
        found[feature] = f" on line {text.count(chr(10), 0, at) + 1}"
    return found
