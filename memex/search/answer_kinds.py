"""The look of the answer that a question expects: "how many" asks for a number, and "when" for a time."""

import re

from memex.search import words

NUMBER = re.compile(
    r"(?<![A-Za-z_.\d])\d|[一二两三四五六七八九十百千万]{2}"
    r"|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|hundred|thousand|million|billion)\b"
)
_TIME = re.compile(
    r"(?<!\d)[12]\d{3}(?!\d)|\d ?[年月년월]"
    r"|\b(?:[Yy]esterday|[Tt]oday|[Tt]onight|[Tt]omorrow|ago|century"
    r"|(?:[Ll]ast|[Nn]ext|[Tt]his) (?:week|month|year|night|spring|summer|autumn|fall|winter|\w+day))"
)
_ASKS_FOR_NUMBER = re.compile(
    r"(?i)\b(?:how (?:many|much|long|big|large|often|old|far)|max(?:imum)?|minimum|limit|quota|percentage"
    r"|largest|longest|smallest|shortest"
    r"|wie (?:viele?|lange)|cu[aá]nt[oa]s?"
    r"|combien|сколько|πόσ\w+|kaç|كم|bao nhiêu|bao lâu)\b|कितन|多少|几|กี่|เท่า[ไใ]|いくつ|何[個件回人]|몇|얼마"
)
_ASKS_FOR_TIME = re.compile(
    r"(?i)^\W*(?:when|wann|cuándo|quand|когда|πότε|متى)\b"
    r"|\b(?:wh(?:at|ich) (?:year|date|day|month)|welchem jahr|qué año|каком году|ne zaman|hangi yıl\w*|khi nào"
    r"|năm nào|कब)\b|何时|什么时候|哪一?年|เมื่อ[ไใ]|ปีใด|いつ|何年|언제"
)
_ASKS_WHAT = re.compile(
    r"(?i)(?:what(?: is| are|'s) |what do(?:es)? (?=.* (?:do|mean)\b)|explain |define )"
    r"(?P<the>the )?(?:\S+ ){0,6}?\S*?\b(?P<subject>\w++)(?:\W* (?:in|for|on|of|do|mean|used)\b.*|\W*)"
)
_DEFAULT = re.compile(r"(?i)\bdefault")
_ASIDE = r"(?:\([^()]*\) |(?:in|for) (?:\w+ ){1,3})?"
"""What may stand between a name and its definition, as in "A marker in S3 is"."""
_DEFINES = "is|are|–|(?:let|enable|allow|provide|help|make|give|define|represent)s?|specif(?:y|ies)"


def expected(question: str) -> re.Pattern[str] | None:
    if _ASKS_FOR_TIME.search(question):
        return _TIME
    if named := subject(question):
        # A manual sets a term in italics or in bold where it defines it.
        return re.compile(rf"(?i){re.escape(words.root(named))}\w{{0,40}}+(?: ?\*|\W{{0,4}}{_ASIDE}(?:{_DEFINES}) )")
    return NUMBER if _ASKS_FOR_NUMBER.search(question) else None


def subject(question: str) -> str:
    """The last word of what is to be explained: `group` for "What is a report group in CodeBuild?"."""
    asked = _ASKS_WHAT.fullmatch(question.strip())
    if not asked or (asked["the"] and (_ASKS_FOR_NUMBER.search(question) or asks_for_default(question))):
        return ""
    return asked["subject"].lower()


def asks_for_default(question: str) -> bool:
    return bool(_DEFAULT.search(question))
