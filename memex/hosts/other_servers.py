"""Another product's MCP server may be listed as `memex` too, and is not ours to replace or remove."""

import re

_OURS = re.compile(r"""(?:^|[\s/'"])memex(?:$|[\s'"])|\bmcp --platform\b""")


class NameTaken(ValueError):
    pass


def is_another_server(entry: object) -> bool:
    if not isinstance(entry, dict):
        return False
    parts = [entry.get(key) or [] for key in ("command", "args")]
    line = " ".join(str(word) for part in parts for word in (part if isinstance(part, list) else [part]))
    return not _OURS.search(line) if line else "url" in entry or "httpUrl" in entry


def refuse_another_server(entry: object) -> None:
    if is_another_server(entry):
        raise NameTaken("it lists another MCP server under the name `memex`")
