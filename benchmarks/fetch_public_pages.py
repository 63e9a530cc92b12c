"""How many of the words that other extractors keep from their own test pages memex keeps too.

    python -m benchmarks.fetch_public_pages READABILITY DEFUDDLE

Give checkouts of mozilla/readability and kepano/defuddle. A third of the pages, chosen by a hash of their names, was
set aside while the extractor was written.
"""

import argparse
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import lxml.html

from memex.extract import html_to_markdown
from memex.text.encoding import read_text


def words(markdown: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", re.sub(r"\]\([^)]*\)", "]", markdown).lower()))


def pages(readability: Path, defuddle: Path) -> Iterator[tuple[str, str, Path, str]]:
    """Each page's set, name, file and expected text."""
    for source in sorted(readability.glob("test/test-pages/*/source.html")):
        expected = lxml.html.fromstring(read_text(source.with_name("expected.html")))
        yield "Readability", source.parent.name, source, " ".join(map(str, expected.itertext()))
    for source in sorted(defuddle.glob("tests/fixtures/*.html")):
        if (result := defuddle / f"tests/expected/{source.stem}.md").exists():
            yield "Defuddle", source.stem, source, re.sub(r"(?s)\A```json.*?```", "", read_text(result))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("readability", type=Path)
    parser.add_argument("defuddle", type=Path)
    options = parser.parse_args()
    scores: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for group, name, source, expected in pages(options.readability, options.defuddle):
        wanted, kept = words(expected), words(html_to_markdown(read_text(source), "https://example.com/p").markdown)
        shared = (wanted & kept).total()
        part = "tuned on" if zlib.crc32(name.encode()) % 3 else "set aside"
        scores[f"{group}, {part}"].append((shared / max(wanted.total(), 1), shared / max(kept.total(), 1)))
    print("| | Pages | Expected words kept | Pages under 90% | Kept words that were expected |\n|---|---|---|---|---|")
    for group, found in sorted(scores.items()):
        recall, precision = zip(*found, strict=True)
        poor = sum(share < 0.9 for share in recall)
        print(f"| {group} | {len(found)} | {mean(recall):.1%} | {poor} | {mean(precision):.1%} |")


if __name__ == "__main__":
    main()
