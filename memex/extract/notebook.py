"""A Jupyter notebook as Markdown, with what its cells printed and the errors that they raised."""

import json
import re
from typing import Any

from memex.extract.page import Page
from memex.text.markdown import fenced

_COLOURS = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_REDRAWN = re.compile(r"(?m)^[^\n]*\r(?=[^\r\n])")
_OBJECT = re.compile(r"<[^\n]*>")


def to_markdown(text: str) -> Page | None:
    """None unless `text` is a notebook."""
    try:
        book = json.loads(text, strict=False)
        language = book.get("metadata", {}).get("language_info", {}).get("name", "")
        parts = []
        for cell in book["cells"]:
            source = "".join(cell["source"])
            parts.append(fenced(source, language) if cell["cell_type"] == "code" and source else source)
            parts += filter(None, map(_output, cell.get("outputs", ())))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    return Page("", "\n\n".join(filter(None, parts)) + "\n")


def _output(output: dict[str, Any]) -> str:
    if output["output_type"] == "error":
        error, trace = f"{output['ename']}: {output['evalue']}", _printed("\n".join(output.get("traceback", ())))
        return "Error:\n\n" + fenced(trace if error in trace else f"{trace}\n{error}".lstrip())
    forms = output.get("data", {})
    plain = _printed("".join(output.get("text") or forms.get("text/plain", "")))
    # Beside a rich result, the plain text may only name the object, as in <IPython.core.display.HTML object>.
    if not plain or _OBJECT.fullmatch(plain):
        if rich := forms.get("text/markdown") or forms.get("text/latex"):
            return "Output:\n\n" + "".join(rich)
        if "text/html" in forms:
            from memex.extract.html.convert import convert

            if shown := convert("".join(forms["text/html"]), "").markdown.strip():
                return f"Output:\n\n{shown}"
        if "application/json" in forms:
            plain = json.dumps(forms["application/json"], ensure_ascii=False)
        elif any(form.startswith("image/") for form in forms):
            return f"Output: [picture] {plain}".rstrip()
    return f"Output:\n\n{fenced(plain)}" if plain else ""


def _printed(text: str) -> str:
    return _REDRAWN.sub("", _COLOURS.sub("", text)).replace("\r", "").rstrip()
