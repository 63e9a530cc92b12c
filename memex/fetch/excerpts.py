"""Fitting a section into so many bytes, around the block that the text core scores highest for a question.

Code and tables come before prose, because a sentence that ends "for example:" is of little use alone.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memex.search import scores, snippets, words
from memex.text import markdown
from memex.text.budget import clip, size

GAP = "[…]"
_LEAST_SAMPLE = 240
"""A sample cut to fewer bytes than this shows nothing."""


class Weights(NamedTuple):
    snippet: float = 0.3
    """For holding the words that the search chose."""
    after: float = 0.6
    before: float = 0.3
    """For standing next to the best block. Both fall with distance."""
    sample: float = 2.0
    """How much more nearness counts for code or a table."""
    least: float = 0.15
    """A block that scores less is not worth its room."""


WEIGHTS = Weights()


class Block(NamedTuple):
    lead: str
    """The term, heading or "like this:" before it, since neither makes sense alone."""
    text: str
    """With the blank lines that follow it."""
    kind: str


def without_addresses(text: str, question: str = "") -> str:
    """Addresses take much room, so only a link that the question names keeps its own."""
    asked = set(words.stems(question))

    def keep(link: markdown.Span) -> bool:
        named = set(words.stems(link.label))
        # What only looks like a link, as handlers[name](request) does, has no address.
        return not link.target.startswith("#") and ("://" not in link.target or (len(named) > 1 and named <= asked))

    return markdown.without_links(text, keep)


def excerpt(text: str, question: str, room: int, *, snippet: str = "") -> str:
    """`snippet` is the search's own choice of words. With no question, the section is read from its start."""
    text = without_addresses(text, question).strip("\n")
    if size(text) <= room:
        return text
    blocks = _blocks(text, min(room // 3, 500))
    left = room - size(GAP)
    chosen: dict[int, str] = {}
    for position, index in enumerate(_in_order_of_use(blocks, question, snippet)):
        lead, shown, kind = blocks[index]
        cost = size(lead) + (0 if index - 1 in chosen or index + 1 in chosen else size(GAP) + 3)
        space = left - cost
        if not position and not _is_sample(blocks[index]) and any(map(_is_sample, blocks[index + 1 : index + 3])):
            space = max(space // 2, min(space, 400))
        if size(shown) > space:
            if position and (position > 2 or not _is_sample(blocks[index]) or space < _LEAST_SAMPLE):
                continue
            shown = _shortened(shown.rstrip(), kind, question, space - 2) + "\n\n"
        chosen[index] = lead + shown
        left -= size(shown) + cost
    parts = (chosen.get(at, f"{GAP}\n\n" if not at or at - 1 in chosen else "") for at in range(len(blocks)))
    return clip("".join(parts).rstrip(), room)


def _is_sample(block: Block) -> bool:
    return block.kind in ("fence", "table")


def _blocks(text: str, longest_lead: int) -> list[Block]:
    places = markdown.blocks(text)
    found: list[Block] = []
    for place, end in zip(places, [*(place.start for place in places[1:]), len(text)], strict=False):
        lead = ""
        if found and not _is_sample(last := found[-1]) and size(last.lead + last.text) <= longest_lead:
            ending = last.text.rstrip()
            is_label = len(ending) < 120 and not re.search(r"^\s*([-*+]|\d+[.)]) |[.!?。][)*\"”]*$", ending)
            lead = last.lead + found.pop().text if is_label or ending.endswith((":", "：")) else ""
        found.append(Block(lead, text[place.start : end], place.kind))
    return found


def _in_order_of_use(blocks: Sequence[Block], question: str, snippet: str) -> list[int]:
    texts = [block.lead + block.text for block in blocks]
    pairs = zip(scores.relevance(question, texts), scores.relevance(snippet, texts), strict=True)
    own = [asked + WEIGHTS.snippet * hinted for asked, hinted in pairs]
    if not any(own):
        return list(range(len(blocks)))
    best = own.index(max(own))

    def use(index: int) -> float:
        distance = index - best
        nearness = WEIGHTS.after / distance**0.5 if distance > 0 else WEIGHTS.before / -distance
        if _is_sample(blocks[index]):
            return max(own[max(index - 1, 0) : index + 1]) + WEIGHTS.sample * nearness
        return own[index] + nearness

    others = sorted((index for index in range(len(blocks)) if index != best), key=use, reverse=True)
    return [best, *(index for index in others if use(index) >= WEIGHTS.least)]


def _shortened(text: str, kind: str, question: str, room: int) -> str:
    """A table's head with its best rows, a sample's best run of lines, or the best sentences."""
    lines = text.split("\n")
    head, foot = (lines[:2], []) if kind == "table" else (lines[:1], lines[-1:])
    units = lines[len(head) : len(lines) - len(foot)]
    if kind not in ("table", "fence") or not units:
        return _sentences(text, question, room)
    room -= sum(size(line) + 1 for line in (*head, *foot, GAP, GAP))
    own = scores.relevance(question, units)
    best = own.index(max(own))
    if kind == "table":
        order = sorted(range(len(units)), key=lambda index: (index != best, -round(own[index], 1), index))
    else:
        order = sorted(range(len(units)), key=lambda index: index - best if index >= best else 2 * (best - index))
    kept = {best: _sentences(units[best], question, room - 1)}
    room -= size(kept[best]) + 1
    for index in order[1:]:
        if (room := room - size(units[index]) - 1) < 0:
            break
        kept[index] = units[index]
    before, after = (False, len(kept) < len(units)) if kind == "table" else (min(kept) > 0, max(kept) < len(units) - 1)
    return "\n".join([*head, *[GAP] * before, *(kept[index] for index in sorted(kept)), *[GAP] * after, *foot])


def _sentences(text: str, question: str, room: int) -> str:
    count, shown = room // 5, text
    while size(shown) > room and count > 3:
        shown, count = snippets.excerpt(text, question, count), count * 4 // 5
    return clip(shown, max(room, 0))
