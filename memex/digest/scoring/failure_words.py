"""How strongly a line's words report a failure, whatever tool printed it."""

import re
from typing import NamedTuple

from memex.digest.scoring.weights import Strength

CERTAIN, LIKELY, POSSIBLE, WARNING = Strength.CERTAIN, Strength.LIKELY, Strength.POSSIBLE, Strength.WARNING

_GRAVE = "fatal panic panicked segfault segmentation sigsegv sigabrt sigkill sigill sigbus deadlock oomkilled"
_PLAIN = "error errors err failed failure failures fail fails failing exception critical severe aborted aborting"
_TROUBLE = """cannot can't couldn't unable denied refused forbidden unauthorized undefined unresolved unexpected
    unexpectedly invalid illegal missing mismatch mismatched incompatible conflict conflicts conflicting killed crash
    crashed corrupt corrupted timeout timed exceeded unrecognized unsupported unknown unreachable unavailable broken
    violation violations offenses rejected assertion exhausted overflow leak leaked unmet unsatisfied incorrect wrong
    malformed died halted terminated vulnerability vulnerabilities problem problems outdated differ differs abort
    erreur fehler ошибка"""
_WEIGHTS = {
    **dict.fromkeys(["warning", "warn", "deprecated"], WARNING),
    **dict.fromkeys(_TROUBLE.split(), POSSIBLE),
    **dict.fromkeys(_PLAIN.split(), LIKELY),
    **dict.fromkeys(_GRAVE.split(), CERTAIN),
}

# A word inside a path, a flag or a name (`src/error.c`, `-Werror`, `test_error`, `Error::new`) reports nothing.
_WORD = re.compile(r"[\w/\\@$-]+(?:(?:\.|::|')[\w/\\@$-]+)*")
_PHRASE = re.compile(
    r"\b(?:not found|no such|could not|not be (?:found|resolved|loaded)|(?:does|did) not (?:exist|match|pass|meet)"
    r"|not (?:defined|allowed|permitted|installed|formatted|satisfied|met|up.to.date|accessible)|no space left"
    r"|no \w+ (?:found|named|to make)|out of (?:memory|date|sync|range|bounds)|core dumped|non-?zero|too many"
    r"|exit(?:ed|ing)?(?: with)?(?: exit)?(?: code| status)?:? -?[1-9]|please (?:run|fix|add|update|commit)"
    r"|(?:below|less than|under) the (?:\w+ )?(?:minimum|threshold|accepted|required)|not reached|not available"
    r"|(?:status|http(?:/[\d.]+)?)\W{1,3}(?:5\d\d|40[13])\b)"
)
_PHRASE_WORDS = {"not", "no", "out", "core", "non-zero", "nonzero", "too", "exit", "exited", "exiting", "please"}
_PHRASE_WORDS |= {"below", "less", "under", "status", "http", "http/1.1", "http/1.0", "http/2", "http/2.0"}
_DENIAL = re.compile(
    r"\b(?:0|no|zero|without) (?:\w+ )?(?:errors?|fail\w+|warnings?|problems?|offenses|violations|vulnerabilities)\b"
    r"|\b(?:errors?|fail\w*|warnings?|err)(?:\(s\))?\"?(?: ?[:=] *| )(?:0|null|nil|none|false|\"\"|\[\])(?![\w.])"
    r"(?=$|[^ ]| +[\w\"]+[:=]| +[|(])"
    r"|\b(?:expected|should|may) (?:to )?fail\w*|\bon (?:error|failure)\b|\btimeout\"? ?[:=] ?\d"
)
_LABEL = re.compile(
    r"(?:^|[\s\[(:])(?:(?i:error|failed|failure)(?:\[\w+\]| [A-Z]+\d+)?(?::(?!:)|\]|!)"
    r"|(?:FAIL(?:ED|URE)?|ERROR|ERR!)(?!\w))"
    r"|^(?i:error|failed)\b|\.\.\. ?(?i:failed|error)|undefined (?:reference|symbol)|command not found"
)
_EXCEPTION = re.compile(r"(?<=[\w:])(?:Error|Exception|Failure|Fault)(?:(?P<said>:(?!:)| \[|$)|\b(?![./(]))")
_CALM_LEVEL = re.compile(r"\W{0,3}(?:\S+ +){0,2}?\W?(?:level\W+)?(?i:(?P<info>info)|debug|trace|notice|warn(?:ing)?)\b")
_SHOUTED = re.compile(r"\b(?:FAIL(?:ED|URE)?|ERROR)\b")
_SOURCE_CODE = re.compile(r"(?:\d+ \| +)?(?:\} )?(?:except|raise|catch|throw|rescue|class|def|if|return|echo)[ (]")
_SUCCESS = re.compile(
    r"(?:\.\.\.? ?|\s{2}|: |s\] )(?:ok|OK|passed|PASSED|skipped|ignored|SUCCESS)\b(?: *[(\[].*| '.*)?$"
    r"|[ :](?=OK$|PASS(?:ED)?$)(?<!\b(?i:not) )(?<! \d )(?<! \d\d )(?<!\d{3} )"
)
_SUCCESS_WORDS = ("ok", "OK", "passed", "PASS", "skipped", "ignored", "SUCCESS")
_OTHER_SCRIPTS = re.compile("错误|錯誤|失败|失敗|エラー|异常|오류|실패")


class Trouble(NamedTuple):
    strength: float
    word: str = ""
    """The word that says so."""


_NONE = Trouble(0)


def ends_in_success(line: str) -> bool:
    end = line[-80:]
    return any(word in end for word in _SUCCESS_WORDS) and _SUCCESS.search(end) is not None


def trouble(line: str) -> Trouble:
    lower = line.lower()
    words = set(_WORD.findall(lower))
    if not words.isdisjoint(_WEIGHTS) and _DENIAL.search(lower):
        lower = _DENIAL.sub(" ", lower)
        words = set(_WORD.findall(lower))
    found = max((Trouble(_WEIGHTS[word], word) for word in words & _WEIGHTS.keys()), default=_NONE)
    if found.strength < LIKELY and not words.isdisjoint(_PHRASE_WORDS) and (phrase := _PHRASE.search(lower)):
        found = Trouble(Strength.PHRASE, phrase[0])
    if POSSIBLE <= found.strength < CERTAIN and _LABEL.search(line):
        found = Trouble(CERTAIN, found.word)
    if found.strength < CERTAIN and ("rror" in line or "xception" in line or "Fa" in line):
        exception = _EXCEPTION.search(line)
        if exception and (exception["said"] or not found.strength):
            found = Trouble(CERTAIN if exception["said"] else POSSIBLE, exception[0].rstrip(": [").lower())
    if not line.isascii() and (foreign := _OTHER_SCRIPTS.search(line)):
        found = max(found, Trouble(LIKELY, foreign[0]))
    if found.strength > WARNING and _SOURCE_CODE.match(line):
        return Trouble(found.strength * Strength.IN_SOURCE_SHARE, found.word)
    if found.strength > POSSIBLE and "retrying" in words:
        return Trouble(POSSIBLE, found.word)
    level = _CALM_LEVEL.match(line) if found.strength > WARNING else None
    # Build tools pass on their tests' verdicts at the level of information.
    if level and level.end() <= lower.find(found.word) and not (level["info"] and _SHOUTED.search(line)):
        return Trouble(found.strength * Strength.UNDER_CALM_LEVEL_SHARE, found.word)
    if found.strength == POSSIBLE and "warning" in words:
        return Trouble(WARNING, "warning")
    return found
