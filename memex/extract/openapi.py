"""An OpenAPI or Swagger description, in JSON or YAML, split by operation and by shared definition.

The text is cut at the places that PyYAML reports and is not written anew, so values stay as they were typed.
"""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from memex.extract.json_sections import indented
from memex.extract.page import Page
from memex.extract.sections import Heading
from memex.text.markdown import fenced

_VERSION = re.compile(r"""(?:^|")(?:openapi|swagger)["']?\s*:\s*["']?[23]\.\d""", re.M)
_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_ROUTES = ("paths", "webhooks")
_SWAGGER_DEFINITIONS = ("definitions", "parameters", "responses", "securityDefinitions")
_REFERENCE = re.compile(r"""\$ref["']?\s*:\s*["']?#/([^\s"',}]+)""")
_USED_BYTES = 2000
"""How much of the definitions that an operation uses is repeated under it."""

Path = tuple[str, ...]


class Part(NamedTuple):
    start: int
    path: Path
    title: str
    anchor: str = ""


def is_description(text: str) -> bool:
    return ("openapi" in text or "swagger" in text) and _VERSION.search(text) is not None


def headings(text: str) -> list[Heading]:
    """Where each part starts in the text as it is. Nothing, unless it is an API description."""
    return [Heading(part.start, 1, part.title) for part in _parts(text)[1]]


def to_markdown(text: str) -> Page | None:
    """A section for each part. An operation is followed by what its path and its references add to it."""
    if not is_description(text):
        return None
    laid_out = indented(text) if text.lstrip().startswith("{") else None
    text = laid_out or text
    title, parts = _parts(text)
    if not parts:
        return None
    ends = [*(part.start for part in parts[1:]), len(text)]
    sources = [textwrap.dedent(text[part.start : end]).rstrip() for part, end in zip(parts, ends, strict=True)]
    by_path = {part.path: source for part, source in zip(parts, sources, strict=True)}
    language, sections = "json" if laid_out else "yaml", []
    for part, source in zip(parts, sources, strict=True):
        anchor = f" {{#{part.anchor}}}" if re.fullmatch(r"[^\s{}]+", part.anchor) else ""
        sections += [f"# {part.title}{anchor}", fenced(source, language)]
        if part.path[0] in _ROUTES and part.path[-1] in _METHODS:
            for path in _used(part.path, by_path):
                sections += [f"Uses {'/'.join(path)}:", fenced(by_path[path], language)]
    return Page(title, "\n\n".join(sections) + "\n")


def _used(operation: Path, sources: dict[Path, str]) -> Iterator[Path]:
    """The path's own parameters and the definitions that are referred to, the nearest first, while they fit."""
    pending, room = [operation, (*operation[:2], "parameters")], _USED_BYTES
    for path in pending:
        if path not in sources or (path != operation and len(sources[path]) > room):
            continue
        if path != operation:
            room -= len(sources[path])
            yield path
        for reference in _REFERENCE.findall(sources[path]):
            if (target := tuple(unquote(reference).split("/"))) not in pending:
                pending.append(target)


def _parts(text: str) -> tuple[str, list[Part]]:
    """The API's title, and its parts in order."""
    keys = _keys(text) if is_description(text) else {}
    if not any((name,) in keys for name in ("openapi", "swagger")) or ("info",) not in keys:
        return "", []
    values = {path: " ".join(value.split()) for path, (_, value) in keys.items()}
    parts: list[Part] = []
    opening = None
    for path, (start, _) in keys.items():
        depth = 3 if path[0] in (*_ROUTES, "components") else 2 if path[0] in _SWAGGER_DEFINITIONS else 1
        line = text.rfind("\n", max(start - 200, 0), start) + 1
        start = line if start - line < 200 and not text[line:start].strip() else start
        if len(path) < depth:
            opening = start if opening is None else opening  # `paths:` and `/pets:` go with their first member
        elif len(path) == depth:
            name = values.get((*path, "operationId"), "")
            if path[0] in _ROUTES and path[-1] in _METHODS:
                title = f"{path[2].upper()} {path[1]}: {values.get((*path, 'summary')) or name}".removesuffix(": ")
            else:
                title = " ".join(path[1:] if depth == 3 else path)
            parts.append(Part(start if opening is None else opening, path, " ".join(title.split())[:160], name))
            opening = None
    return values.get(("info", "title"), ""), [parts[0]._replace(start=0), *parts[1:]] if parts else []


def _keys(text: str) -> dict[Path, tuple[int, str]]:
    """Where each key of the top four levels starts, and its value if that is a scalar."""
    import yaml

    found: dict[Path, tuple[int, str]] = {}
    # For each open mapping, the key whose value is being read, or None between members. A list has no keys.
    stack: list[str | None] = []
    lists = 0
    # JSON may spell a character as two surrogates, or hold a control character. YAML allows neither.
    readable = re.sub(r"[\x7f-\x9f\ufeff]", " ", re.sub(r"\\u[dD](?=[89a-fA-F])", r"\\u0", text))
    try:
        for event in yaml.parse(readable, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if lists or isinstance(event, yaml.SequenceStartEvent):
                lists += isinstance(event, yaml.SequenceStartEvent) - isinstance(event, yaml.SequenceEndEvent)
                if not lists and stack:
                    stack[-1] = None
            elif isinstance(event, yaml.MappingStartEvent):
                stack.append(None)
            elif isinstance(event, yaml.MappingEndEvent):
                stack[-2:] = [None] * len(stack[-2:-1])
            elif stack and isinstance(event, yaml.NodeEvent) and event.start_mark:
                value, is_key = getattr(event, "value", ""), stack[-1] is None
                stack[-1] = value if is_key else stack[-1]
                if len(stack) <= 4:
                    path = tuple(map(str, stack))
                    found[path] = (found.get(path, (event.start_mark.index, ""))[0], "" if is_key else value)
                stack[-1] = value if is_key else None
    except yaml.YAMLError:
        return {}
    return found
