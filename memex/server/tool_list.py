"""The tools as the model sees them. Every byte here is in every conversation, so the schemas are written by hand."""

from dataclasses import dataclass, field
from typing import Any

INSTRUCTIONS = (
    "Find code with memex_search, read web pages with memex_fetch_and_index. "
    "If no <memex-memory> block was shown, call memex_memory boot first. "
    "Remember lasting facts, decisions and the user's rules; hand off unfinished work."
)

_TEXT: dict[str, Any] = {"type": "string"}
_NUMBER: dict[str, Any] = {"type": "number"}
_WHOLE: dict[str, Any] = {"type": "integer"}
_SWITCH: dict[str, Any] = {"type": "boolean"}
_TEXTS: dict[str, Any] = {"type": "array", "items": _TEXT}


def _choice(*values: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}


_LANGUAGE = _choice("shell", "python", "javascript", "typescript")
_COMMAND = {"type": "object", "properties": {"label": _TEXT, "command": _TEXT}}


@dataclass(frozen=True)
class Tool:
    description: str
    properties: dict[str, dict[str, Any]] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    read_only: bool = False
    """Some hosts skip approval for such a tool."""
    is_rare: bool = False
    """A host that can load a tool on demand shows only its name until then."""

    @property
    def schema(self) -> dict[str, Any]:
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": self.properties, **required}


TOOLS = {
    "memex_execute": Tool(
        "Run code in the project, sandboxed. Returns a digest, exit status and ref. "
        "intent: what you seek. timeout: seconds.",
        {"language": _LANGUAGE, "code": _TEXT, "intent": _TEXT, "timeout": _NUMBER},
        ("code",),
    ),
    "memex_execute_file": Tool(
        "Run code with FILE_PATH and FILE_CONTENT set from path; without code, run the file.",
        {"path": _TEXT, "language": _TEXT, "code": _TEXT, "intent": _TEXT, "timeout": _NUMBER},
        ("path",),
        is_rare=True,
    ),
    "memex_batch_execute": Tool(
        "Run shell commands and answer queries from their output.",
        {"commands": {"type": "array", "items": _COMMAND}, "queries": _TEXTS, "timeout": _NUMBER},
        ("commands",),
        is_rare=True,
    ),
    "memex_fetch_and_index": Tool(
        "Fetch a page or PDF. Returns the passages that answer queries, else an outline. crawl: pages to follow.",
        {"url": _TEXT, "queries": _TEXTS, "crawl": _WHOLE, "source": _TEXT},
        ("url",),
    ),
    "memex_index": Tool(
        "Index content, or a file or folder outside the project.",
        {"content": _TEXT, "path": _TEXT, "source": _TEXT},
        is_rare=True,
    ),
    "memex_search": Tool(
        "Search this project's code (try it before grep), pages, output and memory. "
        'Takes a question, a bug report, a name, "who calls NAME". path: glob.',
        {"queries": _TEXTS, "path": _TEXT, "source": _TEXT, "limit": _WHOLE, "scope": _choice("project", "all")},
        ("queries",),
        read_only=True,
    ),
    "memex_read": Tool(
        "Exact text of a ref or path. symbol: Class.method. outline: definitions in a file or folder. "
        "lines: A-B. grep: regex.",
        {
            **dict.fromkeys(("ref", "path", "symbol", "lines", "grep"), _TEXT),
            "outline": _SWITCH,
            **dict.fromkeys(("context", "limit", "offset"), _WHOLE),
        },
        read_only=True,
    ),
    "memex_memory": Tool(
        "Memory across conversations. remember with id replaces that note. A handoff says what is done, next and why.",
        {
            "action": _choice("boot", "remember", "handoff", "forget"),
            "text": _TEXT,
            "kind": _choice("fact", "decision", "rule"),
            "scope": _choice("project", "general"),
            "id": _TEXT,
        },
        ("action",),
    ),
    "memex_stats": Tool("Context saved.", read_only=True, is_rare=True),
    "memex_doctor": Tool("Check the install.", is_rare=True),
    "memex_upgrade": Tool("Show the upgrade command.", read_only=True, is_rare=True),
    "memex_purge": Tool(
        "Delete index and logs, not memory.",
        {"confirm": _SWITCH, "scope": _choice("project", "all"), "source": _TEXT},
        ("confirm",),
        is_rare=True,
    ),
}
