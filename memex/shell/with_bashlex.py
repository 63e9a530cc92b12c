"""Parsing with bashlex, a port of bash's own grammar."""

import re
from typing import Any

from memex.shell.syntax import MAX_DEPTH, Command, Redirect, Script, Unreadable

# It is pure Python and rereads the rest of the text for each line.
MAX_LENGTH = 4_000
# It fails on these, or worse, misreads them: it finds no substitution inside `${…}` or a heredoc,
# and never returns from a quoted `${` that is not closed.
_BEYOND_IT = re.compile(r"\$[({'\[]|`|[<>]\(|<<|\[\[|\(\(|=\(|\\\n")


def parse(text: str) -> Script:
    if len(text) > MAX_LENGTH or _BEYOND_IT.search(text):
        raise Unreadable
    import bashlex

    try:
        nodes = bashlex.parse(text)
    except Exception as error:  # besides ParsingError it raises half of the built-in exceptions
        raise Unreadable from error
    script: Script = []
    for node in nodes:
        script += [*_script([node], text, 0), ";"]
    return script


def _script(nodes: list[Any], text: str, depth: int) -> Script:
    if depth > MAX_DEPTH:
        raise Unreadable
    script: Script = []
    for node in nodes:
        match node.kind:
            case "command":
                script.append(_command(node, text))
            case "list" | "pipeline":
                script += _script(node.parts, text, depth + 1)
            case "pipe":
                script.append(node.pipe)
            case "operator":
                script.append("&" if node.op == "&" else ";")
            case "compound":
                redirects = [_redirect(part, text) for part in node.redirects]
                script.append(Command(body=_script(node.list, text, depth + 1), redirects=redirects))
            case "if" | "for" | "while" | "until":
                body = _script(node.parts, text, depth + 1)
                script.append(Command(body=body, loop=node.kind != "if", branch=node.kind == "if"))
            case "function":
                name = text[slice(*node.name.pos)]
                script.append(Command(body=_script(node.parts, text, depth + 1), function=name))
            case "reservedword" | "word":
                script.append(";")
            case _:
                raise Unreadable
    return script


def _command(node: Any, text: str) -> Command:
    command = Command()
    for part in node.parts:
        if part.kind == "redirect":
            command.redirects.append(_redirect(part, text))
        else:
            command.words.append(text[slice(*part.pos)])
    return command


def _redirect(node: Any, text: str) -> Redirect:
    target = text[slice(*node.output.pos)] if hasattr(node.output, "pos") else str(node.output)
    return Redirect(node.input if isinstance(node.input, int) else None, node.type, target)
