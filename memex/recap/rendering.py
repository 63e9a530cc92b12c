"""What an agent gets back after a compaction, within a token budget."""

import re
from collections.abc import Mapping, Sequence

from memex.memory.note_layout import shorten
from memex.recap.history import Happening, Kind
from memex.text import injected
from memex.text.budget import estimate_tokens

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？；])|\n+")
_BINDING = re.compile(
    r"(?i)\b(?:never|always|must|should|shall|only|do not|don[’']?t|can[’']?t|cannot|not|no|nope|avoid|without|keep"
    r"|instead|rather|prefer|make sure|ensure|remember|important|require[sd]?|needs? to|has to|have to|stop|leave"
    r"|wrong|actually|meant|told you|from now on|at most|at least|constraint|forbidden|use"
    r"|nicht|nie|niemals|immer|nur|keine?|jamais|toujours|pas|nunca|siempre|sempre|não|не|никогда|всегда|только)\b"
    r"|不要|不能|不得|必须|别|只能|禁止|ないで|必ず|하지 ?마|반드시"
)
_STRONG = re.compile(r"(?i)\b(?:never|always|must|do not|don[’']?t|instead|wrong|from now on|constraint)\b|不要|必须")
_FILLER = re.compile(r"(?i)\W*(?:y|yes|no|ok(?:ay)?|sure|thanks|continue|go(?: on| ahead)?|hi|hello|/\w+)\W*")


def render(happened: Mapping[Kind, Sequence[Happening]], budget: int, way_back: str) -> str:
    """Each kind of what `happened` is oldest first. `way_back` says how to reach what is left out."""
    prompts = [each.text for each in happened["prompt"] if not _FILLER.fullmatch(each.text)]
    room = budget - estimate_tokens(injected.wrap(way_back, "memex-recap")) - 2
    parts = [
        _listed("Open to-dos", [each.text for each in happened["todo"] if each.text], room // 7, latest=False),
        _listed("Files edited", [each.key for each in happened["edit"]], room // 9),
        _failure(happened["failure"][-1], room // 6) if happened["failure"] else "",
        _listed("Stored under refs", [f"{each.ref}: {shorten(each.text, 20)}" for each in happened["ref"]], room // 8),
    ]
    words = _users_words(prompts, room - sum(estimate_tokens(part) + 1 for part in parts))
    body = "\n".join(filter(None, [words, *parts]))
    while body and estimate_tokens(text := injected.wrap(f"{body}\n{way_back}", "memex-recap")) > budget:
        body = body.rpartition("\n")[0]
    return text if body else ""


def _users_words(prompts: Sequence[str], room: int) -> str:
    """All of them if they fit; else the opening of the task, what binds the work, and the latest request."""
    if not prompts:
        return ""
    title = "The user's messages, in their own words (the first is the task; later ones win):"
    pieces = [(turn, text) for turn, prompt in enumerate(prompts) for text in _sentences(prompt, room // 4)]
    room -= estimate_tokens(title)
    chosen: set[int] = set()
    seen: set[str] = set()

    def take(indexes: Sequence[int], share: float) -> None:
        nonlocal room
        floor = room * (1 - share)
        for index in indexes:
            text = pieces[index][1]
            if index not in chosen and text not in seen and room - (cost := estimate_tokens(text) + 2) >= floor:
                chosen.add(index)
                seen.add(text)
                room -= cost

    everything = range(len(pieces))
    first, last = ([i for i in everything if pieces[i][0] == turn] for turn in (0, len(prompts) - 1))
    binding = [i for i in reversed(everything) if _BINDING.search(pieces[i][1])]
    strong = [i for i in binding if _STRONG.search(pieces[i][1])]
    take(first[:3], 0.3)
    take([i for i in first if i in set(strong)], 0.4)
    take(last[:2], 0.25)
    take(strong, 0.7)
    take([i for i in first if i in set(binding)], 0.5)
    take(binding, 0.8)
    take([*first, *reversed(everything)], 1)

    lines: dict[int, list[str]] = {}
    for index, (turn, text) in enumerate(pieces):
        if index in chosen:
            lines.setdefault(turn, ["…"] if index and pieces[index - 1][0] == turn else []).append(text)
        elif turn in lines and lines[turn][-1] != "…":
            lines[turn].append("…")
    return "\n".join([title, *(f"- {' '.join(line)}" for line in lines.values())]) if lines else ""


def _sentences(prompt: str, longest: int) -> list[str]:
    return [shorten(sentence.strip(), longest) for sentence in _SENTENCE_END.split(prompt) if sentence.strip()]


def _listed(title: str, items: Sequence[str], room: int, *, latest: bool = True) -> str:
    kept: list[str] = []
    room -= estimate_tokens(title) + 6
    for item in reversed(items) if latest else items:
        line = f"- {shorten(' '.join(item.split()), 40)}"
        if (room := room - estimate_tokens(line) - 1) < 0:
            break
        kept.append(line)
    more = [f"- and {len(items) - len(kept)} more"] if len(kept) < len(items) else []
    return "\n".join([f"{title}:", *(kept[::-1] if latest else kept), *more]) if kept else ""


def _failure(failure: Happening, room: int) -> str:
    where = f" (ref {failure.ref})" if failure.ref else ""
    return shorten(f"Still failing: {shorten(failure.key, 30)}{where}\n{failure.text.strip()}", room)
