"""The flat part of YAML that notes and `bank.yaml` use. A YAML library takes longer to import than a hook has.

A field that memex does not know is kept exactly as it was written, nested or not.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

_FIELD = re.compile(r"([A-Za-z_][\w-]*)[ \t]*:(?:\s|$)")


def split(text: str) -> tuple[dict[str, str], str]:
    """A file's fields, still as YAML, and its body."""
    lines = text.lstrip().split("\n")
    if lines[0].rstrip() == "---":
        for number, line in enumerate(lines[1:], 1):
            if line.rstrip() in ("---", "..."):
                if (found := fields("\n".join(lines[1:number]))) or number == 1:
                    return found, "\n".join(lines[number + 1 :]).strip()
                break
    return {}, text.strip()


def fields(yaml: str) -> dict[str, str]:
    """Each top-level key's YAML. Of two values for a key, as a merge can leave, the first counts."""
    found: dict[str, str] = {}
    key = None
    for line in yaml.split("\n"):
        if start := _FIELD.match(line):
            key = None if start[1].lower() in found else start[1].lower()
            if key:
                found[key] = line[start.end() :].strip()
        elif key and line.strip():
            found[key] += f"\n{line}"
    return found


def scalar(yaml: str) -> str:
    yaml = yaml.strip()
    if yaml.startswith('"'):
        with suppress(ValueError):
            return str(json.JSONDecoder(strict=False).raw_decode(yaml)[0])
    if yaml.startswith("'") and yaml.rfind("'") > 0:
        return yaml[1 : yaml.rfind("'")].replace("''", "'")
    return " ".join(line.partition(" #")[0].strip() for line in yaml.split("\n") if not line.startswith("#")).strip()


def scalars(yaml: str) -> dict[str, str]:
    return {key: scalar(value) for key, value in fields(yaml).items()}


def quote(value: str) -> str:
    """`value` as YAML that every reader takes for this string."""
    reserved = value.lower() in ("true", "false", "yes", "no", "on", "off", "null", "y", "n")
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9_./-]*", value) and not reserved:
        return value
    return json.dumps(value, ensure_ascii=not value.isprintable())


def render(found: Mapping[str, str]) -> str:
    return "".join(f"{key}:{'' if yaml.startswith(chr(10)) else ' '}{yaml}\n" for key, yaml in found.items())
