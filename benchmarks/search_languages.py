"""How often the right section comes first in other languages than English.

    python -m benchmarks.search_languages /usr/share

It reads Debian's mate-user-guide, debian-handbook and libreoffice-help-hi. Each section is a document, less the
paragraphs that were left untranslated. The questions in search_languages.tsv are model-labelled. The second set asks
for each section by its title, which is then left out of the text.
"""

import argparse
import re
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree, html

from benchmarks.search_engines import ask_memex
from benchmarks.search_quality import Collection, Question, measure

HANDBOOK = {"ar": "ar-MA", "vi": "vi-VN"}


class Section(NamedTuple):
    title: str
    paragraphs: list[str]


def _text(element: Any) -> str:
    return " ".join("".join(element.itertext()).split())


def mate(folder: Path) -> dict[str, Section]:
    found: dict[str, Section] = {}
    for file in sorted(folder.glob("mate-user-guide/*.xml")):
        tree: Any = etree.parse(str(file), etree.XMLParser(recover=True, resolve_entities=False))
        for paragraph in tree.iter("{*}para"):
            above = [each for each in paragraph.iterancestors() if re.search(r"section|sect\d|chapter", each.tag)]
            if above and paragraph.find(".//{*}para") is None:
                name = above[0].get("{http://www.w3.org/XML/1998/namespace}id") or above[0].get("id")
                if name and (title := above[0].find(".//{*}title")) is not None:
                    found.setdefault(name, Section(_text(title), [])).paragraphs.append(_text(paragraph))
    return found


def handbook(folder: Path) -> dict[str, Section]:
    found: dict[str, Section] = {}
    for file in sorted(folder.glob("*.html")):
        tree: Any = html.parse(str(file))
        number = 0
        for element in tree.xpath('//div[@class="para"] | //*[self::h2 or self::h3 or self::h4][@class="title"]'):
            if element.tag != "div":
                number += 1
                found[f"{file.stem}#{number}"] = Section(re.sub(r"^[\dA-Z.]+\. ", "", _text(element)), [])
            elif number:
                found[f"{file.stem}#{number}"].paragraphs.append(_text(element))
    return found


def hindi(folder: Path) -> dict[str, Section]:
    def letters(text: str) -> int:
        return len(re.findall("[\u0900-\u097f]", text))

    found = {}
    for file in sorted(folder.rglob("*.html")):
        if letters(page := file.read_text()) >= 350:
            tree: Any = html.fromstring(page)
            texts = dict.fromkeys(map(_text, tree.xpath('//div[@id="DisplayArea"]//p')))
            kept = [text for text in texts if len(text) > 25 and letters(text) > len(text) / 2.5]
            found[str(file.relative_to(folder).with_suffix(""))] = Section(_text(tree.find(".//title")), kept)
    return found


def translated(share: Path, language: str) -> dict[str, Section]:
    if language == "hi":
        own, english = hindi(share / "libreoffice/help/hi/text"), {}
    elif language in HANDBOOK:
        own, english = (handbook(share / "doc/debian-handbook/html" / name) for name in (HANDBOOK[language], "en-US"))
    else:
        own, english = (mate(share / "help" / name) for name in (language, "C"))
    original = {text for title, paragraphs in english.values() for text in (title, *paragraphs)}
    found = {
        name: Section("" if title in original else title, [text for text in paragraphs if text not in original])
        for name, (title, paragraphs) in own.items()
    }
    return {name: section for name, section in found.items() if len(" ".join(section.paragraphs)) > 120}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("share", type=Path)
    share = parser.parse_args().share
    asked = [line.split("\t") for line in Path(__file__).with_suffix(".tsv").read_text().splitlines()]
    print("| Language | Asked by | Questions | Right first | Within five | |\n" + "|---" * 6 + "|")
    for language in dict.fromkeys(row[0] for row in asked):
        sections = translated(share, language)
        bodies = {name: "\n\n".join(section.paragraphs) for name, section in sections.items()}
        whole = {name: f"# {sections[name].title}\n\n{body}" for name, body in bodies.items()}
        questions = [Question(text, set(names.split(",")), []) for code, names, text in asked if code == language]
        titles: dict[str, set[str]] = {}
        for name, (title, _) in sections.items():
            if len(title.encode()) > 14 and not (language == "hi" and title.isascii()):
                titles.setdefault(title, set()).add(name)
        for label, collection in (
            ("question", Collection(whole, [each for each in questions if each.sources & whole.keys()])),
            ("title", Collection(bodies, [Question(title, names, []) for title, names in titles.items()])),
        ):
            print(f"| {language} | {label} | {measure(ask_memex, [collection])} |", flush=True)


if __name__ == "__main__":
    main()
