"""Whether a page is an article or a reference."""

import re

from memex.extract.html.dom import Element, holds, meta, select

_DOC_TOOLS = re.compile(r"sphinx|docutils|mkdocs|docbook|asciidoc|docusaurus|javadoc|rustdoc|vitepress|starlight", re.I)
_ARTICLE_SCHEMA = re.compile(r'"@type"\s*:\s*\[?\s*"(\w*NewsArticle|Article|BlogPosting)"')


def says_article(root: Element) -> bool:
    """Whether the page presents itself as a story or a post. Ask before its scripts are removed."""
    has_permalinks = len(select(root, "(.//h2 | .//h3)[.//a[starts-with(@href, '#')]]")) > 1
    if has_permalinks or _DOC_TOOLS.search(meta(root, "generator")):
        return False
    return (
        meta(root, "og:type") == "article"
        or len(select(root, ".//article")) == 1
        or any(_ARTICLE_SCHEMA.search(script.text or "") for script in root.iter("script"))
    )


def is_reference(content: Element) -> bool:
    """Whether it has the structure that an extractor of articles would lose."""
    return holds(content, "pre", "table", "dt") or len(select(content, ".//code")) > 2
