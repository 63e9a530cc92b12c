"""Parsing with tree-sitter-bash, for what bashlex cannot read.

Its tree binds redirections and pipes more loosely than bash does (`a && b 2>&1 | c` comes out as
`(a && b) | c`), so only the order of commands and operators is taken from it, not their nesting.
"""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from memex.shell.syntax import MAX_DEPTH, MAX_PARTS, Command, Redirect, Script, Unreadable, unquote

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Parser

_SHORT, _SECONDS = 2_000, 0.25
_SEQUENCES = {"program", "list", "pipeline", "negated_command"}
_SIMPLE = {"command", "declaration_command", "unset_command", "variable_assignment", "variable_assignments"}
_LOOPS = {"for_statement", "c_style_for_statement", "while_statement"}
_GROUPS = _LOOPS | {
    *("subshell", "compound_statement", "do_group", "function_definition", "test_command"),
    *("if_statement", "elif_clause", "else_clause", "case_statement", "case_item"),
}
_REDIRECTS = {"file_redirect", "heredoc_redirect", "herestring_redirect"}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_INERT = {"raw_string", "ansi_c_string", "comment"}
_OPENS = re.compile(r"\\.|\$\(|`", re.DOTALL)
_ESCAPE = re.compile(r"\\.", re.DOTALL)


@cache
def _language() -> "Language":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def parse(text: str, depth: int = 0) -> Script:
    import tree_sitter

    parser, source = tree_sitter.Parser(_language()), f"{text}\n".encode(errors="replace")
    if len(source) > _SHORT and not _parses_in_time(parser, source):
        raise Unreadable
    root = parser.parse(source).root_node
    if root.has_error:
        raise Unreadable
    return _script([root], depth)


def _parses_in_time(parser: "Parser", source: bytes) -> bool:
    """Some inputs take it quadratic time, and the one way to stop it is to end its input early."""
    if source.count(b"|") > 2 * MAX_PARTS:
        return False  # an unfinished pipeline takes quadratic memory too
    deadline = time.thread_time() + _SECONDS
    parser.parse(lambda at, _point: source[at : at + 256] if time.thread_time() < deadline else b"")
    return time.thread_time() < deadline


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _script(nodes: list["Node"], depth: int) -> Script:
    if depth > MAX_DEPTH:
        raise Unreadable
    script: Script = []
    pending = nodes[::-1]
    while pending:
        node = pending.pop()
        if len(script) > 2 * MAX_PARTS:
            raise Unreadable
        if not node.is_named:
            script.append(node.type if node.type in ("|", "|&", "&") else ";")
        elif node.type == "redirected_statement":
            pending += [part for part, _ in _parts_of_a_line(node)][::-1]
        elif node.type in _SEQUENCES:
            pending += node.children[::-1]
        elif node.type in _REDIRECTS:
            if not script or isinstance(script[-1], str):
                script.append(Command())
            assert isinstance(script[-1], Command)
            pending += _redirect(node, script[-1], depth)[::-1]
        elif node.type in _SIMPLE:
            script.append(_command(node, depth))
        elif node.type in _GROUPS:
            group = Command(body=_script(node.children, depth + 1), loop=node.type in _LOOPS)
            group.branch = node.type in ("if_statement", "case_statement")
            if node.type == "function_definition" and (name := node.child_by_field_name("name")):
                group.function = _text(name)
            script.append(group)
        elif found := _substitutions(node, depth):
            script.append(Command(substitutions=found, body=[]))
    return script


def _command(node: "Node", depth: int) -> Command:
    command = Command()
    for part, attached in [(node, False)] if node.type == "variable_assignment" else _parts_of_a_line(node):
        if part.type in _REDIRECTS:
            _redirect(part, command, depth)
        elif part.type == "subshell":
            command.body = _script([part], depth + 1)
        else:
            _add_word(command.words, part, attached)
            command.substitutions += _substitutions(part, depth)
    return command


def _parts_of_a_line(node: "Node") -> Iterator[tuple["Node", bool]]:
    """Each child, and whether it touches the one before: the grammar takes a line continuation for a space."""
    source, end = node.text or b"", 0
    for part in node.children:
        gap = source[end : part.start_byte - node.start_byte].replace(b"\\\n", b"")
        end = part.end_byte - node.start_byte
        # It can run on into the next line, or take the rest of this one for the right side of `==`.
        if b"\n" in gap or source.startswith(b"\n", part.start_byte - node.start_byte) or part.type == "regex":
            raise Unreadable
        if part.type != "comment":
            yield part, not gap


def _add_word(words: list[str], part: "Node", attached: bool) -> None:
    words.append((words.pop() if attached and words else "") + _text(part))


def _redirect(node: "Node", command: Command, depth: int) -> list["Node"]:
    """Add the redirection to `command`. Returns the rest of a heredoc's first line, which is filed under it."""
    number = next((_text(part) for part in node.children if part.type == "file_descriptor"), "")
    operator = next(part.type for part in node.children if not part.is_named)
    redirect = Redirect(int(number) if number.isdecimal() and len(number) < 5 else None, operator, "")
    command.redirects.append(redirect)
    if node.type == "heredoc_redirect":
        return _heredoc(node, command, depth)
    words: list[str] = []
    for part, attached in _parts_of_a_line(node):
        if part.is_named and part.type != "file_descriptor":
            _add_word(words, part, attached)
    if words and not operator.endswith("-"):
        redirect.target = words.pop(0)
    command.words += words
    command.substitutions += _substitutions(node, depth)
    return []


def _heredoc(node: "Node", command: Command, depth: int) -> list["Node"]:
    """The body is cut from the text, since the grammar misplaces its ends."""
    redirect = command.redirects[-1]
    first, *lines = _text(node).split("\n")
    lines = [line.lstrip("\t") for line in lines] if redirect.operator == "<<-" else lines
    start = next(_text(part) for part in node.children if part.type == "heredoc_start")
    delimiter = unquote(start)
    if lines[-1:] != [delimiter] or delimiter in lines[:-1] or re.search(r"[;&|<>()]", start):
        raise Unreadable
    redirect.target = "".join(f"{line}\n" for line in lines[:-1])
    if start == delimiter:
        command.substitutions += _heredoc_substitutions(redirect.target, depth)
    rest = []
    arguments = node.children_by_field_name("argument")
    for part in node.children:
        if part.type in ("<<", "<<-", "file_descriptor", "heredoc_start", "heredoc_body", "heredoc_end"):
            continue
        if part.end_byte > node.start_byte + len(first.encode()):
            raise Unreadable
        if part in arguments:
            command.words.append(_text(part))
            command.substitutions += _substitutions(part, depth)
        else:
            rest.append(part)
    return rest


def _heredoc_substitutions(body: str, depth: int) -> list[Script]:
    """The grammar misses backticks and indented `$(…)` in a heredoc, so each is cut out and parsed alone."""
    found: list[Script] = []
    at = 0
    while start := _OPENS.search(body, at):
        at = start.end()
        if not start[0].startswith("\\"):
            script, at = _cut_substitution(body, start, depth)
            found.append(script)
            if len(found) > MAX_PARTS:
                raise Unreadable
    return found


def _cut_substitution(body: str, start: re.Match[str], depth: int) -> tuple[Script, int]:
    closes = re.compile(r"(?<!\\)`" if start[0] == "`" else r"\)")
    for end in islice(closes.finditer(body, start.end(), start.end() + _SHORT), 8):
        with suppress(Unreadable):
            return parse(f"_={body[start.start() : end.end()]}", depth + 8), end.end()
    raise Unreadable


def _substitutions(node: "Node", depth: int) -> list[Script]:
    found = []
    pending = [node]
    while pending:
        part = pending.pop()
        if part.type in _SUBSTITUTIONS:
            text = _text(part).strip()
            if text.startswith("`") and "\\" in text:
                found.append(parse(re.sub(r"\\([`$\\])", r"\1", text[1:-1]), depth + 1))
            else:
                found.append(_script(part.children, depth + 1))
        elif part.child_count:
            pending += part.children[::-1]
        elif part.is_named and part.type not in _INERT and re.search(r"\$\(|`", _ESCAPE.sub("", _text(part))):
            raise Unreadable  # a substitution that the grammar took for plain text
    return found
