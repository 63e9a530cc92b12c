"""What is read from a URL or a file."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

LONGEST_LABEL = 300


class Page(NamedTuple):
    title: str
    markdown: str
    """A heading that can be linked to ends in `{#anchor}`."""
    links: Sequence[str] = ()
    """Every link, those in the navigation too."""
    places: Mapping[str, Sequence[str]] = {}
    """For an id that is no heading's anchor: the anchor of its section, and the words that follow it."""
    obstacle: str = ""
    """`login`, `script`, `robot` or `refresh`, if this only stands in front of the real page."""
    name: str = ""
    """A file name, if the text is kept as it came and is not Markdown."""
    gaps: Sequence[str] = ()
    """A sentence for each sign that content is missing."""
    labels: Mapping[str, str] = {}
    """For each link, with its fragment: its words, and those that describe it."""
