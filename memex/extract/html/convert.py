"""The steps from HTML to a Page."""

from memex.extract.html import articles, content, headings, hidden, obstacles, samples, symbols, tables
from memex.extract.html.dom import HEADINGS, Element, parse, select, text
from memex.extract.html.render import absolute, render
from memex.extract.page import LONGEST_LABEL, Page
from memex.text.markdown import headings as markdown_headings

_FEW_COMMENTS = 500


def convert(html: str, url: str) -> Page:
    root = parse(hidden.without_fallbacks(html))
    body = select(root, "body")[0]
    hidden.place_streamed(body)
    base = absolute(url, next((tag.get("href", "") for tag in select(root, ".//base[@href]")), ""))
    targets = (tag.get("href") or tag.get("src") or "" for tag in root.iter("a", "area", "frame"))
    links = tuple(dict.fromkeys(absolute(base, page) for target in targets if (page := target.partition("#")[0])))
    labels = _labels(body, base) if url else {}
    title = next((text(tag) for tag in select(root, ".//title[not(ancestor::svg)]")), "")
    article, signs = articles.says_article(root), obstacles.signs(root, title)
    refresh = absolute(base, signs.refresh).partition("#")[0]

    symbols.spell_formulas(body)
    symbols.label_pictures(body)
    hidden.name_tabs(body)
    samples.mark_samples(body)
    headings.demote_call_outs(body)
    headings.promote_terms(body)
    headings.assign_anchors(body)
    hidden.strip_unseen(body)
    headings.strip_permalinks(body)
    main = content.find_content(body)
    # A page that reloads itself, such as a build's status, is what it shows now.
    if signs.refresh and len(text(main)) < (1 if refresh == url else 500):
        return Page(title, render(main, base), (refresh,), obstacle="refresh")
    obstacle = obstacles.kind_of(signs, main)
    samples.strip_line_numbers(main)
    headings.lift_above_badges(main)
    tables.normalize_tables(main)
    is_story = article and not obstacle and not articles.is_reference(main)
    left_out = articles.keep_story(main) if is_story else 0
    gaps = obstacles.gaps(signs, main)
    if left_out > _FEW_COMMENTS:
        gaps.append("Comments or teasers around the article were left out. `curl -o FILE` saves the page with them.")
    places = headings.places(main)
    title = title or next(map(headings.heading_text, main.iter(*HEADINGS)), "")
    return Page(title, _titled(render(main, base), title), links, places, obstacle, gaps=gaps, labels=labels)


def _labels(body: Element, base: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for link in select(body, ".//a[@href][not(starts-with(@href, '#'))]"):
        words, parent = text(link) or link.get("aria-label", ""), link.getparent()
        # If an item has only this link, all its words describe the link. So does the description below a term.
        if parent is not None and parent.tag in ("li", "dt", "p", "td") and len(parent) < 4:
            parts = [parent, *select(parent, "self::dt/following-sibling::*[1][self::dd]")]
            described = " ".join(text(part) for part in parts if len(select(part, ".//a[@href]")) == (part is parent))
            words = described if words in described and len(described) <= LONGEST_LABEL else words
        target = absolute(base, link.get("href", ""))
        if target.startswith("http") and len(words) >= len(found.get(target, "")):
            found[target] = words[:LONGEST_LABEL]
    return found


def _titled(markdown: str, title: str) -> str:
    if not markdown:
        return ""
    if markdown.startswith(f"{title}\n\n"):
        markdown = f"# {markdown}"
    elif title and not markdown_headings(markdown[:300]):
        markdown = f"# {title}\n\n{markdown}"
    return f"{markdown}\n"
