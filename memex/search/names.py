"""A query that is only a name, such as `shutil.rmtree`, asks for its definition before its uses."""

import re
from typing import NamedTuple

from memex.search.fts import quoted
from memex.search.terms import HEADING_SEPARATOR

_NAME = r"(?:[\w$]++(?:\.|::|#|->))*?(?:(?P<owner>[\w$]++)(?:\.|::|#|->))?(?P<name>[A-Za-z_$][\w$]*+)"
_KIND = r"(?:(?:async )?(?:def|class|function|func|fn|method|struct|interface|exception) )?"
_QUERY = re.compile(rf"(?i:where is |definition of )?{_KIND}`?{_NAME}(?:\(\))?`?(?i: defined)?\??", re.ASCII)
_TITLE = re.compile(rf"{_KIND}`?{_NAME}`?(?:\(.*)?", re.ASCII)
_DECLARING = r"(?:(?:export|const|let|var|pub|static|final) )*"
_COMMENT = r"[ \t]*+(?:[#@*]|//|/\*|--)"


class Name(NamedTuple):
    owner: str
    """The module or class before the last dot, if there is one."""
    name: str

    def places(self) -> list[tuple[str, int]]:
        """Where the definition may be: expressions for FTS5, each with how many of its matches to look at."""
        titled = f"heading : {quoted(self.name)}"
        owned = [(f"{titled} AND {quoted(self.owner)}", 12)] if self.owner else []
        return [*owned, (titled, 12), *([(quoted(self.name), 100)] if self.name.isupper() else [])]

    def is_defined(self, origin: str, heading: str, text: str) -> bool:
        place = "/".join([*origin.split("/")[-2:], heading])
        return self.owner.lower() in place.lower() and (self._titles(heading) or bool(self._assignment(text)))

    def line_of_definition(self, heading: str, text: str, *, below_heading: bool) -> int | None:
        """Where to start reading `text`: below a heading at once, and in source at the signature."""
        if not self._titles(heading):
            return found.start() if (found := self._assignment(text)) else None
        opening = re.match(rf"(?:{_COMMENT}.*\n|\n)*+(?=.*{self._word})", text)
        return opening.end() if opening and not below_heading else 0

    def mention(self, text: str) -> re.Match[str] | None:
        return re.search(self._word, text)

    @property
    def _word(self) -> str:
        return rf"(?<![\w$]){re.escape(self.name)}(?![\w$])"

    def _titles(self, heading: str) -> bool:
        title = _TITLE.fullmatch(heading.rpartition(HEADING_SEPARATOR)[2])
        return bool(title and title["name"] == self.name)

    def _assignment(self, text: str) -> re.Match[str] | None:
        """A constant is no section of its own."""
        if not self.name.isupper() or self.name not in text:
            return None
        assigned = rf"{_DECLARING}{self._word}(?::[^=\n]{{1,60}})? ?=(?!=| ?require\()"
        return re.search(rf"(?m)^(?:{assigned}|#define {self._word})", text)


def asked_for(query: str) -> Name | None:
    found = _QUERY.fullmatch(query.strip()) if len(query) < 200 else None
    return Name(found["owner"] or "", found["name"]) if found and found["name"].strip("_$") else None
