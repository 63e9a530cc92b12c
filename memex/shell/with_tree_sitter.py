"""Parsing with tree-sitter-bash, for what bashlex cannot read.

Its tree binds redirections and pipes more loosely than bash does (`a && b 2>&1 | c` comes out as
`(a && b) | c`), so only the order of commands and operators is taken from it, not their nesting.
"""

import re
import time
from functools import cache
from typing import TYPE_CHECKING

from memex.shell.syntax import MAX_DEPTH, MAX_PARTS, Command, Redirect, Script, Unreadable

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Parser

_SHORT, _SECONDS = 2_000, 0.25
_SEQUENCES = {"program", "list", "pipeline", "redirected_statement", "negated_command"}
_SIMPLE = {"command", "declaration_command", "unset_command", "variable_assignment", "variable_assignments"}
_LOOPS = {"for_statement", "c_style_for_statement", "while_statement"}
_GROUPS = _LOOPS | {
    *("subshell", "compound_statement", "do_group", "function_definition", "test_command"),
    *("if_statement", "elif_clause", "else_clause", "case_statement", "case_item"),
}
_REDIRECTS = {"file_redirect", "heredoc_redirect", "herestring_redirect"}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_INERT = {"raw_string", "ansi_c_string", "comment"}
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
    end = -1
    for part in [node] if node.type == "variable_assignment" else node.children:
        if part.type in _REDIRECTS:
            _redirect(part, command, depth)
        elif part.type == "subshell":
            command.body = _script([part], depth + 1)
        elif part.type != "comment":
            joined = command.words.pop() if part.start_byte == end else ""
            command.words.append(joined + _text(part))
            command.substitutions += _substitutions(part, depth)
            end = part.end_byte
    return command


def _redirect(node: "Node", command: Command, depth: int) -> list["Node"]:
    """Add the redirection to `command`. Returns the rest of a heredoc's first line, which is filed under it."""
    number = next((_text(part) for part in node.children if part.type == "file_descriptor"), "")
    parts = [part for part in node.children if part.type not in ("file_descriptor", "comment")]
    redirect = Redirect(int(number) if number.isdecimal() and len(number) < 5 else None, parts[0].type, "")
    command.redirects.append(redirect)
    if node.type != "heredoc_redirect":
        words = [_text(part) for part in parts[1:]]
        if words and not redirect.operator.endswith("-"):
            redirect.target = words.pop(0)
        command.words += words
        command.substitutions += _substitutions(node, depth)
        return []
    rest = []
    quoted = False
    arguments = node.children_by_field_name("argument")
    for part in parts[1:]:
        if part.type == "heredoc_start":
            quoted = bool(re.search(r"""['"\\]""", _text(part)))
        elif part.type == "heredoc_body":
            redirect.target = _text(part)
            command.substitutions += [] if quoted else _heredoc_substitutions(redirect.target, depth)
        elif part in arguments:
            command.words.append(_text(part))
            command.substitutions += _substitutions(part, depth)
        elif part.type != "heredoc_end":
            rest.append(part)
    return rest


def _heredoc_substitutions(body: str, depth: int) -> list[Script]:
    # The grammar misses backticks and indented `$(…)` in a heredoc, but not in a string.
    if "$(" not in body and "`" not in body:
        return []
    as_string = _ESCAPE.sub("", body).replace('"', "")
    script = parse(f': "{as_string}"', depth + 1)
    return [found for command in script if isinstance(command, Command) for found in command.substitutions]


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
