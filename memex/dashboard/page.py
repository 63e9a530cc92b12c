"""The one renderer. The page has no script and loads nothing, and the template escapes all text."""

import re
import time
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from memex.dashboard import figures
from memex.text.budget import human_size, plural

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f]")


def render(data: dict[str, Any], token: str = "") -> str:
    """The served page has a `token` for its links, and the static page has none."""
    return _template().render(**data, served=bool(token), token=token, policy=POLICY, figures=figures)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("memex.dashboard"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"size": human_size, "plural": plural, "when": _when, "numbered": _numbered}
    return environment.get_template("page.html")


def _when(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def _numbered(log: str) -> str:
    lines = _ESCAPES.sub("", log).removesuffix("\n").split("\n")
    return "\n".join(f"{number}: {line}" for number, line in enumerate(lines, 1))
