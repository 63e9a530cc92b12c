"""Telling when an agent says that it is blocked or does not know, from when it only uses those words."""

import re

from memex.text import markdown

_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”|(?m:^[ \t]*>[^\n]*)')
_SOFTLY = r"(?: (?:still|currently|now|simply|just|really|honestly|completely|therefore|also|actually))?"
_UNABLE = rf"(?:'m|'re| am| are| was){_SOFTLY} (?:unable|not able) to"
_CANNOT = rf"(?:{_SOFTLY} (?:cannot|can not|can't|couldn't|could not)|{_UNABLE})"
_FIND_OUT = r"(?:proceed|continue|go (?:on|further)|determine|tell|figure out|work out|find out)"
_WORK = r"(?:this|the|my|our) (?:task|work|request|ticket|issue)|progress|further work"
_CLAIM = re.compile(
    "|".join(
        (
            r"(?:^|[.!] )(?:(?:status|result|answer|outcome|verdict|(?:root )?cause): ?)?"
            r"(?:blocked|unknown|stuck|no idea)(?: ?[:.!;,—–-](?: |$)|$)",
            r"(?:^|[.!] )blocked (?:on|until|pending|by)\b",
            rf"\b(?:i|we)(?:'m|'re| am| are| remain| got){_SOFTLY} (?:blocked|stuck)\b",
            rf"(?:\b(?:{_WORK})|(?:^|[.!] )this) (?:is|remains){_SOFTLY} blocked\b",
            rf"\b(?:i|we){_SOFTLY} (?:don't|do not) (?:know|have (?:enough|that|this|the) (?:information|context))\b",
            rf"\b(?:i|we){_SOFTLY} have no (?:idea|information|way (?:to know|to tell|of knowing))\b",
            rf"\b(?:i|we){_CANNOT} {_FIND_OUT}\b",
            rf"(?:^|[.!] )(?:cannot|can't|unable to|could not) {_FIND_OUT}\b",
            rf"\b(?:i|we){_CANNOT} find (?:any |the )?(?:information|documentation|docs|answer|record)\b",
            r"\b(?:i|we)(?:'m|'re| am| are) (?:not sure|unsure) (?:what|which|where|how|who|why)\b",
            rf"\b(?:is|are|remains?|it's|that's){_SOFTLY} (?:unknown|not known)"
            r"(?: ?[.!;]|$| (?:to me|at this|wh\w+|how)\b)",
        )
    )
)
_CONDITION = re.compile(r"\b(?:if|when|whenever|unless|whether|in case|says?|saying)\b[^.,;:!?]*$")
_LOOKED_AT = 20_000


def claim_in(message: str) -> str:
    """The words in which `message` gives up, or nothing."""
    ends = message if len(message) < _LOOKED_AT else f"{message[: _LOOKED_AT // 2]}\n{message[-_LOOKED_AT // 2 :]}"
    code = markdown.code(ends) if "`" in ends else []
    ends = markdown.replaced(ends, code, lambda span: "CODE\n" if span.label.endswith("\n") else "CODE")
    prose = re.sub(r"[*_#]", "", _QUOTED.sub("CODE", ends).replace("’", "'")).lower()
    for line in prose.splitlines():
        line = re.sub(r"^\W+", "", " ".join(line.split()))
        # "Blocked: none" and "Unknown: 3" are rows of a report.
        if re.fullmatch(r"\w+: (?:none|nothing|no|n/a|\d+)\b.{0,20}", line):
            continue
        for found in _CLAIM.finditer(line):
            if found[0][0] in ".!" or not _CONDITION.search(line[max(0, found.start() - 80) : found.start()]):
                return found[0].strip(" .!:;,—–-")
    return ""
