"""The languages that memex parses. Each is one file in `rules/memex_rules/languages/`, which has these keys:

- `grammars`: the suffixes for each grammar, which is named as `module.function`. `interpreters` does so for `#!` lines.
- `query`: tree-sitter patterns. Each captures a definition as `@KIND`, its `@name`, and maybe its `@owner`. Where
  several capture one name, the first pattern wins. The kind `import` is no definition.
- `wrappers` and `attributes`: the nodes around a definition, and those before it, that count as part of it.
- `no_owners`: words in an `@owner` that are left out of the dotted name.
- `blank`: a regular expression. Its named groups are replaced by spaces, for what the grammar cannot read.
- `preprocessor`: true if `#if` and `#else` may stand anywhere.
- `[[example]]`: `source` and its `definitions`, which run as tests.
"""

import importlib
import os
import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import memex_rules

if TYPE_CHECKING:
    import tree_sitter

_INTERPRETER = re.compile(r"#!\s*\S*/(?:env\s+(?:-\S+\s+)*)?([a-z]+)")


@dataclass(frozen=True, eq=False)
class Language:
    grammar_name: str
    keys: dict[str, Any]
    """Those of its file."""

    @cached_property
    def grammar(self) -> "tree_sitter.Language":
        import tree_sitter

        module, function = self.grammar_name.split(".")
        return tree_sitter.Language(getattr(importlib.import_module(module), function)())

    @cached_property
    def query(self) -> "tree_sitter.Query":
        import tree_sitter

        return tree_sitter.Query(self.grammar, self.keys["query"])


def language_of(name: str, text: str = "") -> Language | None:
    """The language of the file `name`, by its suffix or else by the `#!` line of its `text`."""
    if suffix := os.path.splitext(name)[1].lower():
        return _languages().get(suffix)
    script = _INTERPRETER.match(text)
    return _languages().get(script[1]) if script else None


@cache
def _languages() -> dict[str, Language]:
    """By suffix and by interpreter."""
    found: dict[str, Language] = {}
    for file in memex_rules.load_files("languages"):
        for grammar, suffixes in file.tables["grammars"].items():
            found |= dict.fromkeys([*suffixes, *file.tables.get("interpreters", ())], Language(grammar, file.tables))
    return found
