"""The wrapper around what memex adds to a conversation, so that it is never captured again as new."""

import re


def wrap(text: str, tag: str = "memex-memory") -> str:
    """`text` in a block that nothing inside it can close."""
    return f"<{tag}>\n{defuse(text)}\n</{tag}>"


def defuse(text: str) -> str:
    """`text` as `wrap` will show it, for those who must know its size first."""
    return text.replace("<memex-", "&lt;memex-").replace("</memex-", "&lt;/memex-")


def strip(text: str) -> str:
    """`text` without memex's blocks, one that a host cut short included, and the advice that opens a session."""
    if "memex is active" in text:
        text = re.sub(r"(?m)^memex is active(?:\. Run|: run) .*\n*", "", text)
    return re.sub(r"(?s)<(memex-[a-z]+)>\r?\n.*?(?:</\1>|\Z)", "", text) if "<memex-" in text else text
