"""From a source text to its definitions, with tree-sitter. A text with syntax errors gives what can be parsed."""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node, Parser, QueryCursor

from memex.code.languages import Language
from memex.code.model import VALUES, Definition
from memex.errors import Refused
from memex.text.budget import utf8

_LONGEST_SIGNATURE = 240
_CHUNK = 2048
_RUNS_CODE = frozenset({"function", "method", "property"})
_ARGUMENTS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|\([^()]*\)")
_NAME = re.compile(r"operator\b.*|[^\s.:\\*&'\"]+(?=\s*(?:$|[.\\'\"]|::))")
_LEADING_MARKS = re.compile(rb"(?:\s*(?:@(?!interface)[\w.]+(?:\((?:[^()]|\([^()]*\))*+\))?|#?\[[^\n]*\](?=\s)))*\s*")
_CONDITIONAL = re.compile(
    rb"(?m)^[ \t]*+(?P<lines>#[ \t]*+el(?:se|if)\b.*+(?:\n(?![ \t]*+#[ \t]*+(?:if|endif)).*+)*+(?=\n[ \t]*#[ \t]*endif)"
    rb"|#[ \t]*+(?:if|el|endif)(?:\\\n|.)*+)"
)
_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


class _Found(NamedTuple):
    pattern: int
    kind: str
    node: Node
    name: Node
    owner: Node | None


def parse(language: Language, text: str, seconds: float) -> list[Definition]:
    """In the order of the text. Raises Refused if parsing takes over `seconds` of processor time."""
    data = utf8(text)
    definitions = []
    around: list[tuple[Node, Definition, str]] = []
    for found in _found(language, data, seconds):
        node = found.node
        while around and (around[-1][0].end_byte < node.end_byte or around[-1][0].start_byte == node.start_byte):
            around.pop()
        _, parent, prefix = around[-1] if around else (None, None, "")
        is_local = parent is not None and parent.kind in _RUNS_CODE
        if found.kind == "import" or (is_local and found.kind in (*VALUES, "declaration")):
            continue
        owners = _names(data, found.owner) if found.owner else []
        names = [name for name in owners if name not in language.keys.get("no_owners", ())] + _names(data, found.name)
        if not names or (names == ["_"] and found.kind in VALUES):
            continue
        is_member = len(names) > 1 or (bool(prefix) and parent is not None and _has_members(parent))
        kind = {"function": "method", "variable": "field"}.get(found.kind, found.kind) if is_member else found.kind
        whole = _whole(language, node)
        definition = Definition(
            name=prefix + ".".join(names),
            kind=kind,
            first=_first_line(language, whole),
            last=_last_line(whole),
            line=found.name.start_point[0] + 1,
            signature=_signature(data, whole, found),
            depth=len(around),
        )
        definitions.append(definition)
        # A namespace is the same for a whole file or library, so it would only lengthen every name.
        around.append((node, definition, prefix if kind == "namespace" else f"{definition.name}."))
    return definitions


def _found(language: Language, data: bytes, seconds: float) -> list[_Found]:
    """Outer definitions first."""
    deadline = time.thread_time() + seconds
    data = _blanked(data, re.compile(blank.encode())) if (blank := language.keys.get("blank")) else data
    found = _matches(language, root := _tree(language, data, deadline))
    # Branches of an `#if` that each open a brace unbalance the rest. The first branches alone are whole code.
    if language.keys.get("preprocessor") and root.has_error and (first := _blanked(data, _CONDITIONAL)) != data:
        found = {start: one for start, one in found.items() if first[start : start + 1] == b" "}
        found |= _matches(language, _tree(language, first, deadline))
    return sorted(found.values(), key=lambda one: (one.node.start_byte, -one.node.end_byte, one.name.start_byte))


def _tree(language: Language, data: bytes, deadline: float) -> Node:
    is_late = False

    # Recovery from errors can take minutes on text that is not source. Ending the input is the way to stop it.
    def read(offset: int, _: object) -> bytes:
        nonlocal is_late
        is_late = time.thread_time() > deadline
        return b"" if is_late else data[offset : offset + _CHUNK]

    root = Parser(language.grammar).parse(read).root_node
    if is_late:
        raise Refused("Parsing the file takes too long. Read it by lines, or with grep.")
    deadline = float("inf")  # a query's predicates read the text too
    return root


def _blanked(data: bytes, pattern: re.Pattern[bytes]) -> bytes:
    """Every byte keeps its place. It takes a few rounds, since one match may hold another."""
    blanked = bytearray(data)
    for _ in range(3):
        spans = [found.span(group) for found in pattern.finditer(blanked) for group in pattern.groupindex]
        if not spans:
            break
        for start, end in spans:
            blanked[start:end] = blanked[start:end].translate(_SPACES)
    return bytes(blanked)


def _matches(language: Language, root: Node) -> dict[int, _Found]:
    """By where the name starts."""
    by_name: dict[int, _Found] = {}
    for pattern, captures in QueryCursor(language.query).matches(root):
        kind = next(key for key in captures if key not in ("name", "owner") and key[0] != "_")
        name = _declared(captures["name"][0])
        if (known := by_name.get(name.start_byte)) is None or pattern < known.pattern:
            owner = captures["owner"][0] if "owner" in captures else None
            by_name[name.start_byte] = _Found(pattern, kind, captures[kind][0], name, owner)
    return by_name


def _declared(node: Node) -> Node:
    """The name inside one of C's declarators, as in `*(*run)(int)`."""
    while node.type.endswith("_declarator") and node.named_children:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return node


def _names(data: bytes, node: Node) -> list[str]:
    """`Engine<T>::run` as Engine and run."""
    written = data[node.start_byte : min(node.end_byte, node.start_byte + 400)].decode(errors="replace")
    written = re.sub("^:(?!:)", "", written)  # a Ruby symbol
    if written.isidentifier() or not re.search(r"\w", written):
        return written.split()
    start, operator, sign = written.partition("operator")
    count = 1
    while count:
        start, count = _ARGUMENTS.subn("", start)
    return _NAME.findall(" ".join(f"{start}{operator}{sign}".split())) or written.split()[:1]


def _has_members(definition: Definition) -> bool:
    return definition.kind not in (*_RUNS_CODE, "module")


def _whole(language: Language, node: Node) -> Node:
    """`node` with its `export`, `template<…>` or decorators, unless they belong to several definitions."""
    while (wrappers := language.keys.get("wrappers")) and (parent := node.parent) and parent.type in wrappers:
        if sum(child.type == node.type for child in parent.children) > 1:
            break
        node = parent
    return node


def _first_line(language: Language, node: Node) -> int:
    while (kinds := language.keys.get("attributes")) and (before := node.prev_named_sibling) and before.type in kinds:
        node = before
    return node.start_point[0] + 1


def _last_line(node: Node) -> int:
    """The grammar counts the comments after an indented block as part of it."""
    while last := next(_children_backwards(node), None):
        node = last
    row, column = node.end_point
    return row + 1 if column or node.start_point[0] == row else row


def _children_backwards(node: Node) -> Iterator[Node]:
    for index in reversed(range(node.child_count)):
        child = node.child(index)
        # Like a comment, text with a syntax error is an extra. But it belongs to the definition.
        if child and (child.is_error or not child.is_extra) and child.end_byte > child.start_byte:
            yield child


def _signature(data: bytes, whole: Node, found: _Found) -> str:
    """What stands before the body, on one line. Where the grammar names no body, the line of the name."""
    node = found.node
    value = node.child_by_field_name("value") or node.child_by_field_name("right") or node
    body = node.child_by_field_name("body") or value.child_by_field_name("body")
    body = body or next((child for child in node.children if child.type.endswith("_body")), None)
    start = node.start_byte if whole.type == "decorated_definition" else whole.start_byte
    start = min(_LEADING_MARKS.match(data, start).end(), found.name.start_byte)  # type: ignore[union-attr]
    if body:
        while (before := body.prev_sibling) and before.is_extra:
            body = before
        end = body.start_byte
    elif found.kind in ("function", "method", "declaration") and node.children[-1].type != "end":
        end = node.end_byte
    else:
        end = data.find(b"\n", found.name.end_byte, whole.end_byte)
        end = whole.end_byte if end < 0 else end
    written = data[start : min(end, start + 8 * _LONGEST_SIGNATURE)].decode(errors="replace")
    signature = re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", " ".join(written.split())) if "\n" in written else written
    signature = signature.strip().removesuffix(":").rstrip("{; ")
    return signature if len(signature) <= _LONGEST_SIGNATURE else f"{signature[:_LONGEST_SIGNATURE]}…"
