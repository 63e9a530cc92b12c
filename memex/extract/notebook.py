"""A Jupyter notebook as Markdown, with what its cells printed and the errors that they raised."""

import json
import re
from typing import Any

from memex.extract.page import Page
from memex.text.markdown import fenced

_COLOURS = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_REDRAWN = re.compile(r"(?m)^[^\n]*\r(?=[^\r\n])")
_INLINE_PICTURE = re.compile(r"(data:image/[\w.+-]+;base64,)[\w+/=]{200,}")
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
    return Page("", _INLINE_PICTURE.sub(r"\1…", "\n\n".join(filter(None, parts))) + "\n")


def _output(output: dict[str, Any]) -> str:
    if output["output_type"] == "error":
        error, trace = f"{output['ename']}: {output['evalue']}", _printed("\n".join(output.get("traceback", ())))
        return "Error:\n\n" + fenced(trace if error in trace else f"{trace}\n{error}".lstrip())
    forms = output.get("data", {})
    plain = _printed("".join(output.get("text") or forms.get("text/plain", "")))
    is_name = not plain or _OBJECT.fullmatch(plain)
    # The plain text may only name the object, as in <IPython.core.display.HTML object>, or leave out columns.
    if (rich := _rich(forms)) and (is_name or _distinct_words(rich) > _distinct_words(plain)):
        return f"Output:\n\n{rich}"
    if is_name:
        if "application/json" in forms:
            plain = json.dumps(forms["application/json"], ensure_ascii=False)
        elif any(form.startswith(("image/", "application/vnd.plotly")) for form in forms):
            return f"Output: [picture] {plain}".rstrip()
    return f"Output:\n\n{fenced(plain)}" if plain else ""


def _rich(forms: dict[str, Any]) -> str:
    if "text/html" in forms and "text/markdown" not in forms:
        from memex.extract.html.convert import convert

        if shown := convert("".join(forms["text/html"]), "").markdown.strip():
            return shown
    return "".join(forms.get("text/markdown") or forms.get("text/latex", ""))


def _distinct_words(text: str) -> int:
    return len(set(re.findall(r"\w+", text)))


def _printed(text: str) -> str:
    return _REDRAWN.sub("", _COLOURS.sub("", text)).replace("\r", "").rstrip()
