"""The part of a section that answers a question, in so many bytes.

It grows outwards from the best block. Code and tables come before prose, because a sentence that
ends "for example:" is of little use alone. Each gap is marked.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from memex.search import terms
from memex.text.budget import clip, size

GAP = "[…]"
_FENCE = re.compile(r"[ \t]*(`{3,}(?!.*`)|~{3,})")
_LINK = re.compile(
    r"(`+)[^`\n]*\1|!?\[((?:[^\[\]\n]|\[[^\[\]\n]*+\])*+)\]\(<?(?:https?:|#)(?:[^()\s]|\([^()\s]*+\))*+\)"
)
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)]) ")
_LEAST_SAMPLE = 240
"""A sample cut to fewer bytes than this shows nothing."""
_LEAST_USE = 0.15
"""A block that is neither near the best one nor about the question is not worth its room."""


@dataclass(frozen=True)
class Block:
    text: str
    kind: str = "prose"
    """`prose`, `code` or `table`."""
    lead: str = ""
    """What introduces it."""


def blocks(markdown: str) -> list[Block]:
    groups: list[tuple[str, list[str]]] = []
    fence, is_open = "", False
    for line in markdown.split("\n"):
        if fence:
            groups[-1][1].append(line)
            fence = "" if line.strip().startswith(fence) and not line.strip(f" \t{fence[0]}") else fence
        elif opening := _FENCE.match(line):
            fence, is_open = opening[1], False
            groups.append(("code", [line]))
        elif line.strip():
            kind = "table" if line.lstrip().startswith("|") else "prose"
            if not is_open or groups[-1][0] != kind or _ITEM.match(line):
                groups.append((kind, []))
            groups[-1][1].append(line)
            is_open = True
        else:
            is_open = False
    return [Block("\n".join(lines), kind) for kind, lines in groups]


def without_links(block: Block, question: str = "") -> Block:
    """Addresses take much room, so only a link that the question names keeps its own."""
    asked = _words(question)

    def plain(link: re.Match[str]) -> str:
        is_wanted = link[2] and "](#" not in link[0] and len(named := _words(link[2])) > 1 and named <= asked
        return link[0] if link[2] is None or is_wanted else link[2]

    return block if block.kind == "code" else Block(_LINK.sub(plain, block.text), block.kind)


def joined(parts: Sequence[Block]) -> str:
    pieces = []
    for before, block in zip([Block(""), *parts], parts, strict=False):
        pieces += ["\n" if _ITEM.match(before.text) and _ITEM.match(block.text) else "\n\n", block.lead + block.text]
    return "".join(pieces[1:])


def excerpt(markdown: str, question: str, room: int, *, snippet: str = "") -> str:
    """`snippet` is the search's own choice of words. With no question, the section is read from its start."""
    parts = [without_links(block, question) for block in blocks(markdown)]
    if size(whole := joined(parts)) <= room:
        return whole
    parts = _with_leads(parts, room // 3)
    scores = _scores([block.lead + block.text for block in parts], question, snippet)
    left = room - size(GAP) - 2
    chosen: dict[int, Block] = {}
    for position, index in enumerate(_in_order_of_use(parts, scores)):
        block = parts[index]
        cost = size(block.lead) + 2 + (0 if index - 1 in chosen or index + 1 in chosen else size(GAP) + 2)
        space = left - cost
        has_sample = any(near.kind != "prose" for near in parts[index + 1 : index + 3])
        if not position and block.kind == "prose" and has_sample:
            space = max(space // 2, min(space, 400))
        if size(block.text) > space:
            if position and (position > 2 or block.kind == "prose" or space < _LEAST_SAMPLE):
                continue
            block = replace(block, text=_shortened(block, question, snippet, space))
        if block.text:
            chosen[index] = block
            left -= size(block.text) + cost
    return clip(joined(_with_gaps(chosen, len(parts))), room)


def _with_leads(parts: Sequence[Block], most: int) -> list[Block]:
    """Join a term, a heading or a "like this:" to the block after it, since neither makes sense alone."""
    found: list[Block] = []
    for block in parts:
        last = found[-1] if found else Block("", "code")
        is_label = len(last.text) < 120 and not re.search(r"[.!?。][)*\"”]*$", last.text) and not _ITEM.match(last.text)
        lead = f"{last.lead}{last.text}\n\n"
        if last.kind == "prose" and (is_label or last.text.endswith((":", ":"))) and size(lead) <= min(most, 500):
            found[-1] = replace(block, lead=lead)
        else:
            found.append(block)
    return found


def _with_gaps(chosen: dict[int, Block], count: int) -> list[Block]:
    found = []
    for index in range(count):
        if index in chosen:
            found.append(chosen[index])
        elif not found or not found[-1].text.endswith(GAP):
            found.append(Block(GAP))
    return found


def _words(text: str) -> set[str]:
    words = {pair for run in terms.UNSPACED.findall(text) for pair in terms.pairs(run) or [run]}
    for word in re.findall(r"[^\W_]+", terms.unaccent(terms.UNSPACED.sub(" ", text))):
        words.update(re.sub(r"(?<=...)(ing|ed|es|s|e)$", "", part.lower())[:7] for part in (word, *terms.parts(word)))
    return words


def _scores(texts: Sequence[str], question: str, snippet: str) -> list[float]:
    """By the rarer words of the question, and by how much of the snippet each text holds."""
    held, asked, hinted = [_words(text) for text in texts], _words(question) - _ASKING, _words(snippet)
    counts = Counter(word for words in held for word in words & asked)
    weights = {word: math.log(1 + len(texts) / count) for word, count in counts.items()}
    total = sum(weights.values()) or 1
    return [
        sum(weights[word] for word in sorted(words & asked)) / total
        + 0.3 * len(words & hinted) / max(len(words | hinted), 1)
        for words in held
    ]


_ASKING = _words("a an and are can do does for how i in is it my of on or the to what when where which why with you")


def _in_order_of_use(parts: Sequence[Block], scores: Sequence[float]) -> list[int]:
    if not any(scores):
        return list(range(len(parts)))
    best = max(range(len(parts)), key=scores.__getitem__)

    def use(index: int) -> float:
        distance = index - best
        nearness = 0.6 / distance**0.6 if distance > 0 else 0.3 / -distance
        if parts[index].kind == "prose":
            return scores[index] + nearness
        return max(scores[max(index - 1, 0) : index + 1]) + 2 * nearness

    others = sorted((index for index in range(len(parts)) if index != best), key=use, reverse=True)
    return [best, *(index for index in others if use(index) >= _LEAST_USE)]


def _shortened(block: Block, question: str, snippet: str, room: int) -> str:
    """A table's head with its best rows, or the best run of lines or sentences."""
    lines = block.text.split("\n")
    head, units, foot, joint = [], lines, [], "\n"
    if block.kind == "table":
        head, units = lines[:2], lines[2:]
    elif block.kind == "code":
        head, units, foot = lines[:1], lines[1:-1], lines[-1:]
    elif max(map(len, lines)) > room // 2:
        units, joint = re.split(r"(?<=[.!?,;])(?= )|(?<=[。!?\n])", block.text), ""
    room -= sum(size(line) + 1 for line in head + foot) + size(GAP) + 1
    if not units or room < 2 * size(GAP):
        return ""
    scores = _scores(units, question, snippet)
    best = max(range(len(units)), key=scores.__getitem__)
    if block.kind == "table":
        order = sorted(range(len(units)), key=lambda index: (-round(scores[index], 1), index != best, index))
    else:
        order = sorted(range(len(units)), key=lambda index: index - best if index >= best else 2 * (best - index))
    kept = {best: _around_match(units[best], question, room - size(GAP) - 1)}
    room -= size(kept[best]) + size(GAP) + 2
    for index in order[1:]:
        if (room := room - size(units[index]) - len(joint)) < 0:
            break
        kept[index] = units[index]
    body = [kept[index] for index in sorted(kept)]
    if block.kind == "table":
        left_out = [GAP] * (len(kept) < len(units))
        return "\n".join([*head, *body, *left_out])
    body = [GAP] * (min(kept) > 0) + body + [GAP] * (max(kept) < len(units) - 1)
    return "\n".join([*head, joint.join(body), *foot])


def _around_match(line: str, question: str, room: int) -> str:
    if size(line) <= room:
        return line
    step = max(room // 4, 1)
    starts = range(0, len(line), step)
    scores = _scores([clip(line[start : start + room], room * 3 // 4) for start in starts], question, "")
    start = starts[scores.index(max(scores))]
    return clip(("…" if start else "") + line[start:], room)
