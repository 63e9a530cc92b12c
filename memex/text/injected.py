"""The wrapper around what memex adds to a conversation, so that it is never captured again as new."""

import re


def wrap(text: str, tag: str = "memex-memory") -> str:
    """`text` in a block that nothing inside it can close."""
    inside = text.replace("<memex-", "&lt;memex-").replace("</memex-", "&lt;/memex-")
    return f"<{tag}>\n{inside}\n</{tag}>"


def strip(text: str) -> str:
    """`text` without memex's blocks, one that a host cut short included."""
    return re.sub(r"(?s)<(memex-[a-z]+)>\r?\n.*?(?:</\1>|\Z)", "", text) if "<memex-" in text else text
