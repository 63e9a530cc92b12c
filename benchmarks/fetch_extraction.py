"""How much of a documentation page survives extraction, and how much navigation comes with it.

    python -m benchmarks.fetch_extraction [--root /] [--pages 60] [--peer FOLDER] [--misses]

It reads six Debian packages: python3.11-doc, postgresql-doc-15, sqlite3-doc, git-doc, nodejs-doc and
mkdocs-doc. Give `--root` again for one that was unpacked with `dpkg -x`. What counts as content comes from
each generator's own markup, and the Markdown is read by markdown-it, so the score shares no code with memex.
"""

import argparse
import copy
import random
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lxml.html
import trafilatura
from markdown_it import MarkdownIt

from benchmarks.peer import add_peer_option, peer
from benchmarks.scratch import scratch
from memex.extract import html_to_markdown
from memex.text.encoding import decode
from tests.support.web import Site

# For each package: its folder, and an XPath for its navigation.
PACKAGES = {
    "python3.11-doc": (
        "python3.11/html",
        "//div[@class='mobile-nav' or @class='related' or @class='sphinxsidebar' or @class='footer']",
    ),
    "postgresql-doc-15": ("postgresql-doc-15/html", "//div[@class='navheader' or @class='navfooter']"),
    "sqlite3-doc": ("sqlite3", "//div[contains(@class, 'menu') or contains(@class, 'tagline') or @class='fancy_toc']"),
    "git-doc": ("git-doc", "//div[@id='footer' or @id='toc' or @class='toc']"),
    "nodejs-doc": ("nodejs/api", "//*[@id='column2' or @id='gtoc' or @id='toc']"),
    "mkdocs-doc": ("mkdocs/html", "//div[contains(@class, 'navbar') or @class='modal'] | //footer"),
}
NOT_TEXT = "//script | //style | //svg | //button | //a[@class='headerlink' or @class='mark' or @class='srclink']"
# DocBook writes the title of a box such as "Note" as a heading, though it starts no section.
CALL_OUT = " or ".join(f"@class='{name}'" for name in ("note", "tip", "warning", "caution", "important"))
HEADINGS = f"(//h1|//h2|//h3|//h4|//h5|//h6)[not(parent::div[{CALL_OUT}])]"
MEASURES = ("headings", "code", "cells", "navigation")
Extractor = Callable[[Path], str]


@dataclass(frozen=True)
class Truth:
    headings: list[str]
    code: list[str]
    cells: list[str]
    navigation: list[str]
    """Pieces of text that the page has only in its navigation."""


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def exact(code: str) -> str:
    """Every character counts, apart from blank lines at either end."""
    return re.sub(r"\A([ \t]*\n)+", "", code.replace("\r\n", "\n")).rstrip()


def truth(html: str, navigation: str) -> Truth:
    page: Any = lxml.html.document_fromstring(html.encode(), lxml.html.HTMLParser(encoding="utf-8")).find("body")
    for element in page.xpath(NOT_TEXT):
        element.drop_tree()
    margins = page.xpath(navigation)
    pieces = {letters(piece) for margin in margins for piece in copy.deepcopy(margin).xpath(".//text()")}
    for margin in margins:
        margin.drop_tree()
    for line_break in page.xpath("//pre//br"):
        line_break.tail = "\n" + (line_break.tail or "")
    content = letters(page.text_content() + "".join(page.xpath("//title/text() | //img/@alt")))
    # Node's manual puts a sample's CommonJS and ES module forms in one `pre`.
    dialects = "count(code[contains(@class, 'language-')]) > 1"
    samples = page.xpath(f"//pre[not({dialects})] | //pre[{dialects}]/code")
    return Truth(
        [text for tag in page.xpath(HEADINGS) if (text := letters(tag.text_content()))],
        [text for tag in samples if (text := exact(tag.text_content()))],
        [text for tag in page.xpath("(//td|//th)[not(.//table)]") if (text := letters(tag.text_content()))],
        [piece for piece in pieces if len(piece) > 3 and piece not in content],
    )


def misses(expected: Truth, markdown: str) -> dict[str, list[str]]:
    """What was lost, and the navigation that was kept. A heading must be a heading, and code a code block."""
    headings, code, texts = [], set(), []
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").parse(markdown)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type in ("fence", "code_block"):
            code.add(exact(token.content))
            texts.append(letters(token.content))
        elif token.type == "inline":
            text = "".join(child.content for child in token.children or () if child.type != "image")
            texts.append(letters(re.sub(r"\{#\S+\}$", "", text)))
            headings += texts[-1:] if before and before.type == "heading_open" else []
    everything, all_headings = "".join(texts), "\n".join(headings)
    return {
        "headings": [heading for heading in expected.headings if heading not in all_headings],
        "code": [sample for sample in expected.code if sample not in code],
        "cells": [cell for cell in expected.cells if cell not in everything],
        "navigation": [piece for piece in expected.navigation if piece in everything],
    }


def with_memex(file: Path) -> str:
    return html_to_markdown(decode(file.read_bytes()), "https://docs.example.com/page.html").markdown


def with_trafilatura(file: Path) -> str:
    return trafilatura.extract(decode(file.read_bytes()), output_format="markdown", include_links=True) or ""


def with_peer(prefix: Path, stack: ExitStack) -> Extractor:
    """context-mode returns only a preview, so the page is put together from the chunks that it stored."""
    home = stack.enter_context(scratch()).parent
    site, client = stack.enter_context(Site()), stack.enter_context(peer(prefix))

    def extract(file: Path) -> str:
        label = f"page{len(site.routes)}x"
        url = site.page(f"/{label}", decode(file.read_bytes()), type="text/html; charset=utf-8")
        client.call("ctx_fetch_and_index", url=url, source=label)
        query = (
            "SELECT content FROM chunks JOIN sources ON sources.id = source_id WHERE label LIKE ? ORDER BY chunks.rowid"
        )
        with closing(sqlite3.connect(next(home.rglob("content/*.db")))) as database:
            return "\n\n".join(content for (content,) in database.execute(query, (f"{label}%",)))

    return extract


def sample(roots: list[Path], count: int, seed: int) -> Iterator[tuple[str, list[Path]]]:
    for package, (folder, _) in PACKAGES.items():
        found = next(
            filter(None, (sorted((root / "usr/share/doc" / folder).rglob("*.html")) for root in roots[::-1])), []
        )
        # These two repeat the rest of their manuals, and would outweigh them.
        found = [file for file in found if file.name not in ("all.html", "genindex-all.html")]
        if not found:
            raise SystemExit(f"{package} is not under any --root.")
        yield package, random.Random(seed).sample(found, min(count, len(found)))


def row(name: str, total: Counter[str], missed: Counter[str]) -> str:
    shares = [missed[measure] / max(total[measure], 1) for measure in MEASURES]
    return (
        f"| {name} | " + " | ".join(f"{share:.1%}" for share in [*(1 - lost for lost in shares[:3]), shares[3]]) + " |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--root", action="append", type=lambda text: Path(text).resolve(), default=[Path("/")])
    parser.add_argument("--pages", type=int, default=60, help="from each package")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--misses", action="store_true", help="run memex alone, and list what it got wrong")
    add_peer_option(parser)
    options = parser.parse_args()
    pages = dict(sample(options.root, options.pages, options.seed))
    truths = {file: truth(decode(file.read_bytes()), PACKAGES[name][1]) for name in pages for file in pages[name]}
    with ExitStack() as stack:
        extractors: dict[str, Extractor] = {"memex": with_memex}
        extractors |= {} if options.misses else {"trafilatura": with_trafilatura}
        extractors |= {"context-mode": with_peer(options.peer, stack)} if options.peer else {}
        print("| | Headings | Exact code blocks | Table cells | Navigation kept |\n|---|---|---|---|---|")
        for tool, extract in extractors.items():
            totals: dict[str, Counter[str]] = {name: Counter() for name in pages}
            missed: dict[str, Counter[str]] = {name: Counter() for name in pages}
            for name, files in pages.items():
                for file in files:
                    for measure, wrong in misses(truths[file], extract(file)).items():
                        totals[name][measure] += len(getattr(truths[file], measure))
                        missed[name][measure] += len(wrong)
                        if wrong and options.misses:
                            print(file, measure, len(wrong), repr(wrong[0][:120]))
                print(row(f"{tool}, {name}", totals[name], missed[name]), flush=True)
            total = sum(totals.values(), Counter[str]())
            print(row(f"**{tool}**", total, sum(missed.values(), Counter[str]())))
    print(f"{len(truths)} pages: {dict(total)}")


if __name__ == "__main__":
    main()
