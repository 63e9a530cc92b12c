"""Where to look next when a page holds no good answer: the links whose words and addresses suit the question."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from urllib.parse import unquote, urlsplit

from memex.extract.page import Page
from memex.search import scores
from memex.text import markdown

MOST = 8
_LISTED = 0.6
"""A text is a list of links if lines that only point elsewhere are this share of it."""
_WEAKEST = 0.35
"""A further link is worth giving if it scores this share of the best."""


def is_link_list(text: str) -> bool:
    """Whether `text` is a table of contents or an index, perhaps with a few words about each entry."""
    text = text[:20_000]
    links = [link for link in markdown.links(text) if link.kind != "image" and not link.target.startswith("#")]
    lines = markdown.replaced(text, links, lambda link: f"\0{link.label if link.kind == 'link' else ''}\0").split("\n")
    listed = other = 0
    for line in lines:
        labels = sum(map(len, line.split("\0")[1::2]))
        if labels > len(line) * _LISTED or line.lstrip("-*+.0123456789 \t`").startswith("\0"):
            listed += len(line)
        elif not line.startswith("#"):
            other += len(line.strip())
    return len(links) > 1 and listed >= (listed + other) * _LISTED


def ranked(labels: Mapping[str, str], questions: Sequence[str], weakest: float = 0.0) -> list[str]:
    """Each question's best link, then each one's second best, and so on. One that shares no word is left out."""
    texts = [f"{label} {_last_words(link)}" for link, label in labels.items()]
    orders = []
    for question in questions:
        shares = dict(zip(labels, scores.shares(scores.relevance(question, texts)), strict=True))
        orders.append(sorted((link for link in labels if shares[link] > weakest), key=lambda link: -shares[link]))
    return list(dict.fromkeys(link for places in zip_longest(*orders) for link in places if link))


def likeliest(page: Page, origin: str, questions: Sequence[str], *, is_hub: bool) -> dict[str, str]:
    """Links with their words. If none matches, a table of contents gives its first entries, for the agent to judge."""
    labels = {link: label for link, label in page.labels.items() if link.partition("#")[0] != origin}
    links = ranked(labels, questions, _WEAKEST)
    if is_hub and not links:
        links = [link for link in labels if link in page.markdown] or list(labels)
    return {link: labels[link] for link in links[:MOST]}


def _last_words(link: str) -> str:
    address = urlsplit(link)
    return unquote(" ".join([*address.path.strip("/").split("/")[-2:], address.fragment]))
