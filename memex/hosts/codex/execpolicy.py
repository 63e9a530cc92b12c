"""Codex's execpolicy rules. They are Starlark, of which memex evaluates the plain part and runs nothing."""

import ast
import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from memex.hosts.codex import config, places
from memex.hosts.events import Json, list_of, text_of
from memex.permissions import Decision, Permissions, Rule, prefix_pattern
from memex.text.encoding import read_text

_DECISIONS: dict[str, Decision] = {"forbidden": "deny", "deny": "deny", "prompt": "ask", "allow": "allow"}
_PARAMETERS = {"prefix_rule": ("pattern", "decision"), "network_rule": ("host", "protocol", "decision")}
_MOST_SPELLINGS = 10_000


def load(root: Path, cwd: Path) -> Permissions:
    """Among the rules that match, the strictest wins."""
    commands, urls = list(_required()), []
    for folder in (places.SYSTEM, places.home(), *config.project_folders(root, cwd)):
        for file in sorted(filter(Path.is_file, folder.glob("rules/*.rules"))):
            try:
                for name, arguments in _calls(ast.parse(read_text(file)).body, {}):
                    decision = arguments.get("decision", "allow")
                    if name == "prefix_rule":
                        commands += _prefix(arguments["pattern"], decision, file)
                    else:
                        urls.append(Rule(_DECISIONS[decision], str(arguments["host"]), name, str(file)))
            except (OSError, SyntaxError, ValueError, KeyError, TypeError, RecursionError) as error:
                line = f" on line {error.lineno}" if isinstance(error, SyntaxError) else ""
                commands.append(Rule("ask", "*", f"that memex cannot evaluate{line}", str(file)))
    return Permissions(tuple(commands), urls=tuple(urls))


def mentions(command: str, root: Path, cwd: Path) -> bool:
    """Whether a rule of any kind matches a part of `command`."""
    rules = tuple(replace(rule, decision="ask") for rule in load(root, cwd).commands)
    return Permissions(rules).command(command) is not None


def _required() -> Iterator[Rule]:
    """An administrator's rules."""
    file = places.SYSTEM / "requirements.toml"
    for rule in list_of(config.read(file), "rules", "prefix_rules"):
        pattern = [list_of(word, "any_of") or text_of(word, "token") for word in list_of(rule, "pattern")]
        yield from _prefix(pattern, "prompt" if text_of(rule, "decision") == "prompt" else "forbidden", file)


def _prefix(pattern: list[Any], decision: str, file: Path) -> Iterator[Rule]:
    choices = [[word] if isinstance(word, str) else word for word in pattern]
    text = f"prefix_rule({' '.join('|'.join(words) for words in choices)}, {decision})"
    for count, words in enumerate(itertools.product(*choices)):
        if count > _MOST_SPELLINGS:
            raise ValueError("too many alternatives")
        yield Rule(_DECISIONS[decision], prefix_pattern(words), text, str(file))
        # Codex knows a script that it cannot split as `bash -lc SCRIPT`.
        if len(words) == 3 and words[1] in ("-lc", "-c") and words[0].endswith("sh"):
            yield Rule(_DECISIONS[decision], prefix_pattern(words[2].split()), text, str(file))


def _calls(statements: list[ast.stmt], names: Json) -> Iterator[tuple[str, Json]]:
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                names[name] = _value(value, names)
            case ast.For(target=ast.Name(id=name), iter=values, body=body):
                for each in _value(values, names):
                    yield from _calls(body, {**names, name: each})
            case ast.Expr(value=ast.Call(func=ast.Name(id=name), args=args, keywords=keywords)) if name in _PARAMETERS:
                given = dict(zip(_PARAMETERS[name], args, strict=False)) | {str(k.arg): k.value for k in keywords}
                yield name, {key: _value(given[key], names) for key in _PARAMETERS[name] if key in given}
            case ast.Expr(value=ast.Constant() | ast.Call(func=ast.Name(id="host_executable"))):
                pass
            case _:
                raise _beyond(statement)


def _value(node: ast.expr, names: Json) -> Any:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Name(id=name) if name in names:
            return names[name]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item, names) for item in items]
        case ast.BinOp(op=ast.Add(), left=left, right=right):
            if len(joined := _value(left, names) + _value(right, names)) <= _MOST_SPELLINGS:
                return joined
    raise _beyond(node)


def _beyond(node: ast.stmt | ast.expr) -> SyntaxError:
    return SyntaxError("not a plain rule", ("", node.lineno, 0, ""))
