"""Whether a page only stands in front of the real one: a login, an empty shell, or a check for robots.

Real pages can be short too, so a short page is refused only if it has no sentence or table of its own.
"""

import re
from typing import NamedTuple

from memex.extract.html.dom import HEADINGS, Element, holds, meta, select, text, weigh
from memex.extract.html.symbols import FRAME, LAYOUT_LOST, UNNAMED_ICON

_SIGN_IN = re.compile(r"(^|[-|:·–—] )(please )?(sign|log)[ -]?(in|on)( (to|with|required)\b.*| ?[-|:·–—].*)?$", re.I)
_WAY_IN = re.compile(r"(continue|(sign|log)[ -]?in) (with|using)\b|single sign-on", re.I)
_NEEDS_SCRIPT = re.compile(
    r"\b(enable|requires?|needs?|turn on|(not|n.t) \w+( \w+)? without)\b.{0,30}javascript"
    r"|javascript.{0,12} (required|disabled)",
    re.I,
)
_WAITING = re.compile(r"\W*(loading|please wait|[\w ]{1,30}(…|\.\.\.))\W*", re.I)
_ROBOT_CHECK = re.compile(
    r"^just a moment(\.\.\.|…)|^checking your browser|^attention required! \|"
    r"|^(please )?(verify|confirm|making sure)\w* (that )?you.{0,12} (human|not a (ro)?bot)\W*$",
    re.I,
)
_SMALL_PRINT = re.compile(r"©|copyright|all rights reserved", re.I)
_PAID = re.compile(r'"isAccessibleForFree"\s*:\s*"?false', re.I)
_LOADING = re.compile(r"(loading|fetching|please wait)[\w ]{0,30}(…|\.\.\.)", re.I)
_UNFILLED = (".//table[.//th][not(.//td)][count(.//tr) = 1]", ".//@aria-busy[. = 'true']/..")
_MOUNT_POINTS = (
    ".//*[@id='root' or @id='app' or @id='__next' or @id='__nuxt' or @id='swagger-ui' or @id='___gatsby']"
    " | .//app-root | .//redoc"
)


class Signs(NamedTuple):
    """What is known of a page only while it still has its scripts and forms."""

    title: str
    refresh: str
    password_boxes: list[Element]
    """The elements around them, since the boxes themselves are removed."""
    offers_login: bool
    has_script: bool
    awaits_script: bool
    is_paid: bool


def signs(root: Element, title: str) -> Signs:
    refresh = re.match(r"\s*\d(?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", meta(root, "refresh"), re.I)
    boxes = select(root, ".//*[input[translate(@type, 'PASWORD', 'pasword') = 'password']]")
    asks_name = select(root, ".//form//input[@type='email' or contains(@name, 'user')]")
    target = refresh[1].strip() if refresh else ""
    # One inside <noscript> leads to a page about enabling scripts, unless the page links there for everyone.
    is_for_all = not select(root, ".//noscript//meta") or any(
        link.get("href") == target for link in select(root, ".//a[not(ancestor::noscript)]")
    )
    return Signs(
        title=title,
        refresh=target if is_for_all else "",
        password_boxes=boxes,
        offers_login=bool(boxes or asks_name) or any(_WAY_IN.match(text(way)) for way in root.iter("a", "button")),
        has_script=holds(root, "script"),
        awaits_script=any(len(text(mount)) < 40 for mount in select(root, _MOUNT_POINTS))
        or any(_NEEDS_SCRIPT.search(text(notice)) for notice in root.iter("noscript")),
        is_paid=any(_PAID.search(script.text or "") for script in root.iter("script")),
    )


def kind_of(page: Signs, content: Element) -> str:
    """`login`, `robot`, `script`, or nothing for a real page."""
    if holds(content, "pre") or sum(weigh(content)) > 1500:
        return ""
    if _is_login(page, content):
        return "login"
    if _ROBOT_CHECK.search(page.title):
        return "robot"
    return "script" if page.has_script and _is_shell(page, content) else ""


def gaps(page: Signs, content: Element) -> list[str]:
    """A sentence for each sign that a real page is not all there."""
    words = text(content)
    notices = map(text, content.iter("p", "div", "td") if _LOADING.search(words) else ())
    is_unfilled = page.has_script and (
        any(select(content, path) for path in _UNFILLED)
        or (page.awaits_script and len(words) < 1500)
        or any(map(_LOADING.fullmatch, notices))
    )
    found = {
        "Part of the page seems to be filled in by JavaScript and is missing. A browser tool can show it.": is_unfilled,
        "The page says that it is for subscribers, so this may be only its opening.": page.is_paid,
        "The page embeds a frame whose content is not here. Fetch its link to read it.": FRAME in words,
        "Some formulas came only as a drawing, and are marked where their layout was lost.": LAYOUT_LOST in words,
        "Some table cells hold an icon with no label. Identical icons have the same number.": UNNAMED_ICON in words,
    }
    return [sentence for sentence, applies in found.items() if applies]


def _is_login(page: Signs, content: Element) -> bool:
    prose, linked = weigh(content)
    heading = next((text(heading) for heading in content.iter(*HEADINGS)), "")
    if page.offers_login and (_SIGN_IN.search(page.title) or _SIGN_IN.search(heading)):
        return prose < 600 or bool(page.password_boxes)
    # A real page may have a login box in its margin, or in a dialog that is closed.
    if any(content in (box, *box.iterancestors()) for box in page.password_boxes):
        return prose < 600 and linked < 300 and all(len(text(paragraph)) < 200 for paragraph in content.iter("p"))
    return bool(page.password_boxes) and not _statements(content)


def _is_shell(page: Signs, content: Element) -> bool:
    words, said = text(content), _statements(content)
    if not words or (_WAITING.fullmatch(words) and not said):
        return True
    if holds(content, "th") or any(len(statement) > 30 for statement in said) or (said and holds(content, *HEADINGS)):
        return False
    if _NEEDS_SCRIPT.search(words):
        return len(words) < (600 if page.awaits_script else 240)
    return page.awaits_script and len(words) < 120


def _statements(content: Element) -> list[str]:
    """The paragraphs, items and cells that are more than a notice."""
    found = filter(None, map(text, content.iter("p", "li", "td")))
    return [
        words
        for words in found
        if not (_NEEDS_SCRIPT.search(words) or _WAITING.fullmatch(words) or _SMALL_PRINT.search(words))
    ]
