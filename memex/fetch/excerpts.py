"""Fitting a section into so many bytes, with the sentences that a search would choose."""

from memex.search import snippets, words
from memex.search.terms import CUT
from memex.text import markdown
from memex.text.budget import clip, size


def without_addresses(text: str, question: str = "") -> str:
    """Addresses take much room, so only a link that the question names keeps its own."""
    asked = set(words.stems(question))

    def keep(link: markdown.Span) -> bool:
        named = set(words.stems(link.label))
        # What only looks like a link, as handlers[name](request) does, has no address.
        return not link.target.startswith("#") and ("://" not in link.target or (len(named) > 1 and named <= asked))

    return markdown.without_links(text, keep)


def excerpt(text: str, question: str, room: int) -> str:
    """With no question, the section is read from its start."""
    shown = text = without_addresses(text, question).strip("\n")
    # A snippet is limited in words, so their number falls until its bytes fit.
    count, fences = room // 4, markdown.fences(text)
    while size(shown) > room and count > 3:
        shown = _with_fences(snippets.excerpt(text, question, count), text, fences)
        count = min(count - 1, count * room // (size(shown) + 1))
    return clip(shown, max(room, 0))


def _with_fences(snippet: str, text: str, fences: list[markdown.Block]) -> str:
    """Where a cut leaves or enters a code block of `text`, add its fence, so that code and prose stay apart."""

    def fence_lines(at: int) -> list[str]:
        around = (text[fence.start : fence.end].splitlines() for fence in fences if fence.start < at < fence.end - 1)
        return next(around, [])

    shown, end, left = "", 0, list[str]()
    for number, piece in enumerate(snippet.split(CUT)):
        start = max(text.find(piece.strip(), end), end)
        entered = fence_lines(start) if piece.strip() else []
        if left and left != entered:
            shown = f"{shown.rstrip()}\n{CUT}\n{left[-1]}\n"
        shown += CUT * bool(number) + (f"\n{entered[0]}\n{CUT}" if entered and left != entered else "") + piece
        end = start + len(piece.strip())
        left = fence_lines(end) if piece.strip() else []
    return shown
