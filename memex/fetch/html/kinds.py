"""What kind of page this is: an article, or something that stands in front of the real page."""

import re

from memex.fetch.html.dom import Element, holds, select, text, weigh

_DOC_TOOLS = re.compile(r"sphinx|docutils|mkdocs|docbook|asciidoc|docusaurus|javadoc|rustdoc|vitepress|starlight", re.I)
_ARTICLE_SCHEMA = re.compile(r'"@type"\s*:\s*\[?\s*"(\w*NewsArticle|Article|BlogPosting)"')
_SIGN_IN = re.compile(r"\b(sign|log)[ -]?(in|on)\b|\bauthenticat", re.I)
_NEEDS_SCRIPT = re.compile(r"\b(enable|requires?|needs?|turn on|without)\b.{0,30}javascript|^\W*loading\b", re.I)
_ROBOT_CHECK = re.compile(r"just a moment|checking your browser|(verify|confirm).{0,12} (human|not a (ro)?bot)", re.I)
_META_KEYS = ("name", "property", "http-equiv")
_MOUNT_POINTS = (
    ".//*[@id='root' or @id='app' or @id='__next' or @id='__nuxt' or @id='swagger-ui' or @id='___gatsby']"
    " | .//app-root | .//redoc"
)


def _meta(root: Element, name: str) -> str:
    tags = (tag for tag in root.iter("meta") if name in (tag.get(key, "").lower() for key in _META_KEYS))
    return " ".join(tag.get("content", "") for tag in tags)


def says_article(root: Element) -> bool:
    """Whether the page presents itself as a story or a post. Ask before its scripts are removed."""
    has_permalinks = len(select(root, "(.//h2 | .//h3)[.//a[starts-with(@href, '#')]]")) > 1
    if has_permalinks or _DOC_TOOLS.search(_meta(root, "generator")):
        return False
    return (
        _meta(root, "og:type") == "article"
        or len(select(root, ".//article")) == 1
        or any(_ARTICLE_SCHEMA.search(script.text or "") for script in root.iter("script"))
    )


def is_reference(content: Element) -> bool:
    """Whether it has the structure that an extractor of articles would lose."""
    return holds(content, "pre", "th", "dt") or len(select(content, ".//code")) > 2


def refresh_target(root: Element) -> str:
    found = re.match(r"\s*\d(?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", _meta(root, "refresh"), re.I)
    # One inside <noscript> leads to a page about enabling scripts.
    return found[1].strip() if found and not select(root, ".//noscript//meta") else ""


def suspected_obstacle(root: Element) -> str:
    """What the page is if it turns out to have little to read. Ask before its scripts and forms are removed."""
    title = root.findtext(".//title") or ""
    if select(root, ".//input[@type='password']") and not select(root, ".//pre"):
        return "login"
    if _ROBOT_CHECK.search(title):
        return "robot"
    if _SIGN_IN.search(title) and select(root, ".//form//input[@type='email' or contains(@name, 'user')]"):
        return "login"
    return "script" if holds(root, "script") else ""


def has_empty_mount(root: Element) -> bool:
    if any(len(text(mount)) < 40 for mount in select(root, _MOUNT_POINTS)):
        return True
    return any(_NEEDS_SCRIPT.search(text(notice)) for notice in root.iter("noscript"))


def confirmed_obstacle(suspected: str, empty_mount: bool, content: Element) -> str:
    if not suspected or holds(content, "pre", "th"):
        return ""
    prose, linked = weigh(content)
    if suspected != "script":
        # A short page may have a login box in its margin. A wall has no paragraph of its own.
        longest = max((len(text(paragraph)) for paragraph in content.iter("p")), default=0)
        return suspected if prose < 600 and longest < 200 else ""
    if prose + linked < (500 if empty_mount else 200) and _NEEDS_SCRIPT.search(text(content)):
        return suspected
    has_sentence = any(len(text(paragraph)) > 30 for paragraph in content.iter("p", "li"))
    return suspected if not prose + linked or (empty_mount and prose + linked < 100 and not has_sentence) else ""
