"""The tools as the model sees them. Every byte here is in every conversation, so the schemas are written by hand."""

from dataclasses import dataclass, field
from typing import Any

from memex.tool_arguments import COMMANDS, NUMBER, SWITCH, TEXT, TEXTS, WHOLE, Schemas

INSTRUCTIONS = (
    "Without a <memex-memory> block, call memex_memory boot first. "
    "Remember lasting facts, decisions and the user's rules; hand off unfinished work."
)


def _choice(*values: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}


_LANGUAGE = _choice("shell", "python", "javascript", "typescript")


@dataclass(frozen=True)
class Tool:
    description: str
    properties: Schemas = field(default_factory=dict)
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
        "Run code, sandboxed; long output is digested. intent: what you seek. timeout: seconds.",
        {"language": _LANGUAGE, "code": TEXT, "intent": TEXT, "timeout": NUMBER},
        ("code",),
    ),
    "memex_execute_file": Tool(
        "Run a file, or code that gets its FILE_PATH and FILE_CONTENT.",
        {"path": TEXT, "language": TEXT, "code": TEXT, "intent": TEXT, "timeout": NUMBER},
        ("path",),
        is_rare=True,
    ),
    "memex_batch_execute": Tool(
        "Run commands; answer queries from their output.",
        {"commands": COMMANDS, "queries": TEXTS, "timeout": NUMBER},
        ("commands",),
        is_rare=True,
    ),
    "memex_fetch_and_index": Tool(
        "Answer queries from a web page or document. crawl: pages to follow.",
        {"url": TEXT, "queries": TEXTS, "crawl": WHOLE, "source": TEXT},
        ("url",),
    ),
    "memex_index": Tool(
        "Make text or outside files searchable.",
        {"content": TEXT, "path": TEXT, "source": TEXT},
        is_rare=True,
    ),
    "memex_search": Tool(
        "Search this project's code (try it before grep), pages, output and memory. "
        'Takes a question, a bug report, a name, "who calls NAME". path: glob.',
        {"queries": TEXTS, "path": TEXT, "source": TEXT, "limit": WHOLE, "scope": _choice("project", "all")},
        ("queries",),
        read_only=True,
    ),
    "memex_read": Tool(
        "Exact text of a ref or path. symbol: Class.method. outline: definitions in a file or folder. "
        "lines: A-B. grep: regex.",
        {
            **dict.fromkeys(("ref", "path", "symbol", "lines", "grep"), TEXT),
            "outline": SWITCH,
            **dict.fromkeys(("context", "limit", "offset"), WHOLE),
        },
        read_only=True,
    ),
    "memex_memory": Tool(
        "Notes across conversations. remember with id replaces one. handoff: what is done, next and why.",
        {
            "action": _choice("boot", "remember", "handoff", "forget"),
            "text": TEXT,
            "kind": _choice("fact", "decision", "rule"),
            "scope": _choice("project", "general"),
            "id": TEXT,
        },
        ("action",),
    ),
    "memex_stats": Tool("Context saved.", read_only=True, is_rare=True),
    "memex_doctor": Tool("Check the install.", is_rare=True),
    "memex_upgrade": Tool("How to upgrade.", read_only=True, is_rare=True),
    "memex_purge": Tool(
        "Delete index and logs, not memory.",
        {"confirm": SWITCH, "scope": _choice("project", "all"), "source": TEXT},
        ("confirm",),
        is_rare=True,
    ),
}
