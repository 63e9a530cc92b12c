"""Finding the lasting preferences and decisions in what a user typed.

Few prompts hold one, and the user has to review each that is found. So only a sentence that says outright
that it is meant to last is taken, and only from the part of a message that cannot have been pasted.
"""

import re
from collections.abc import Iterator

from memex.text import markdown
from memex.text.secrets import mask

_LONGEST_MESSAGE = 2000
_LONGEST_SENTENCE = 300
_MOST_LINES = 6
_STARTERS = frozenset(("we", "use", "the", "always", "never", "don't", "do", "from", "let's", "our", "i", "please"))
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n")
_PASTED = re.compile(r"(?ms)<([\w-]+)[^<>]*>.*?</\1>|^(?:>|\$ |\t| {4})[^\n]*")
_OTHERS_WORDS = re.compile(
    r"(?im):\s*$|\?\s*\n|^(?:error|warning|hint|fatal)\b|[\"“](?:[^\"“”\s]+ ){3}"
    r"|\b(?:says?|said|wrote|writes|reads|suggests?|claims?|told|according to|feedback|summari[sz]e|translate)\b"
)
"""What follows one of these may be a quotation."""
CREDENTIAL = re.compile(
    r"(?i)\b(?:pass(?:word|phrase|code)|login|pin|token|secret|key|credentials?)(?: is\b| are\b|\s*[=:])"
    r"(?!\W*\[masked )"
)
"""A secret in plain words may follow, which masking cannot recognise."""
_LEAD_IN = re.compile(
    r"(?i)^(?!no \w|stop \w)(?:(?:no+|nope|wrong|actually|correction|stop|wait|ok(?:ay)?|also|and|but)\b[\s,.:;!—–-]+)+"
)
_OBJECTION = re.compile(
    r"(?i)^(?:(?:no+|nope|wrong|actually|correction)\s*[,.:;!—–-]|actually we\b|that'?s (?:wrong|not))"
)
_ASKS_TO_KEEP = re.compile(r"(?i)^(?:please )?(?:remember|keep in mind|note|don'?t forget)(?: that|[:,])\s+")
# "Always run…" is an order. "Always fails…", "Never got…" and "Always the same…" report what happens.
_NO_ORDER = (
    r"mind|\w*[^\Wsu]s|(?!bring|ping)\w+ing|(?!embed)\w*[^\We]ed|an?|the|this|that|same|on|in|at|when|after|with|again|once|\d+"
    r"|(?:get|see) (?:an?|this|that)|got|had|been|was|did|saw|seen|heard|went|ran|came|sent|made|knew|thought|said|told"
    r"|empty|null|none|zero|true|false|red|slow|wrong|broken"
)
_STANDING = re.compile(
    r"(?i)(?:^(?:please |we |i )?|\b(?:we|you) (?:should|must) )(?:always|never)\b"
    rf"(?! (?:{_NO_ORDER})\b)"
    r"|\b(?:from now on|from here on)\b|^(?:going forward|in (?:the )?future|as a rule)\b|\bgoing forward[.!]*$"
    r"|^in this (?:repo|project|codebase),? (?:we|always|never|use|all|every)\b"
    r"|^decision\s*:|^(?:we|i)(?:'ve| have)? (?:decided|chose|agreed|settled on)\b"
    r"|^(?:let'?s|we(?:'ll| will)|we(?:'re| are)) (?:go(?:ing)? with \S+ for|standardi[sz]e on)\b"
    r"|^(?:we|i) (?:prefer \S.* over|don'?t use|do not use|no longer use)\b|^we prefer\b|\bmust (?:always|never)\b"
    r"|^(?:please )?(?:don'?t ever|do not ever|stop using|prefer)\b"
    r"|^(?:please |we )use(?: \S+){1,3}(?:, not|, never| instead of| rather than)(?: \S+){1,3}$"
    r"|^(?:please )?(?:don'?t|do not) .*\bever[.!]*$"
)
_STATES = re.compile(r"(?i)^(?:we|our \w+) (?:only |don'?t |do not )?uses?\b|\b(?:lives?|go(?:es)?|belongs?) in\b")
_PASSING = re.compile(
    r"(?i)\b(?:for now|this time|just once|right now|today|for this (?:task|one|change|pr|commit)|yet)\b"
    r"|\b(?:never ?mind|maybe|what if)\b"
    r"|\b(?:do|did|use|touch|like|with|meant?|want) (?:that|this|it|those)(?: one| again)?[.!]*$"
    r"|^(?:that|this|it)(?:'s|\s+(?:is|was|did|does|still))\b"
    r"|\boption \w\b|\bthe (?:first|second|other) (?:one|option)"
    r"|^(?:i|you) (?:meant|said|was|were|did|think|never)\b"
)
_WITHDRAWN = re.compile(
    r"(?i)(?<!n't )(?<!not )(?<!never )(?<!dont )\bforget\b"
    r"|\b(?:don'?t|do not) (?:remember|save|store) (?:this|that)\b|off the record"
)


def own_words(message: str) -> str:
    """The message without what was pasted into it, and nothing if it asks that something be forgotten."""
    text = message[: 50 * _LONGEST_MESSAGE]
    text = _PASTED.sub("", markdown.replaced(text, markdown.fences(text))).replace("’", "'").strip()
    is_command = re.match(r"/[\w:-]+(?:\s|$)", text)
    return "" if len(text) > _LONGEST_MESSAGE or is_command or _WITHDRAWN.search(text) else mask(text)


def found_in(typed: str) -> Iterator[str]:
    """The sentences that should outlast the conversation."""
    objects = False
    if others := _OTHERS_WORDS.search(typed):
        typed = typed[: max(typed.rfind(end, 0, others.start()) for end in ("\n", ". ", "! ")) + 1]
    parts = _SENTENCE_END.split(typed) if typed.count("\n") < _MOST_LINES else []
    for sentence in filter(None, (part.strip("-*• \t") for part in parts)):
        follows_objection, objects = objects, bool(_OBJECTION.match(sentence))
        said = _LEAD_IN.sub("", sentence)
        kept = _ASKS_TO_KEEP.sub("", said)
        corrects = (objects or follows_objection) and _STATES.search(said)
        is_whole = len(kept.split()) >= 3 and len(kept) <= _LONGEST_SENTENCE and not kept.endswith(("?", ":"))
        is_unfit = _PASSING.search(kept) or CREDENTIAL.search(kept) or "[masked " in kept
        if is_whole and not is_unfit and (kept != said or corrects or _STANDING.search(said)):
            objects = False
            yield kept[0].upper() + kept[1:] if kept.split()[0].lower() in _STARTERS else kept
