"""How often search puts the right passage first, and the answer in the first snippet.

    python -m benchmarks.search_quality DATA [--peer PREFIX] [--semantic MODEL] [--manuals /usr/share/doc] [--only NAME]

DATA holds xquad/xquad.LANGUAGE.json and locomo/locomo.json. Each XQuAD paragraph is a document, as is
each session of a LoCoMo conversation; each conversation has a store of its own.
"""

import argparse
import gzip
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.peer import add_peer_option
from benchmarks.scratch import scratch
from benchmarks.search_engines import Results, ask_memex, ask_peer, ask_plain
from memex import config
from memex.extract import html_to_markdown

QUESTIONS = Path(__file__).resolve().parents[1] / "fixtures/search-questions.jsonl"
MANUALS = {
    "git-doc": "*.html",
    "sqlite3": "*.html",
    "mkdocs/html": "**/*.html",
    "python-django-doc/html": "**/*.html",
    "nodejs/api": "*.md*",
    "python3.11/html/library": "*.html",
    "postgresql-doc-15/html": "*.html",
}


class Question(NamedTuple):
    text: str
    sources: set[str]
    answers: list[str]


class Collection(NamedTuple):
    documents: dict[str, str]
    questions: list[Question]


Engine = Callable[[Mapping[str, str], Sequence[str]], Results]


def xquad(file: Path) -> Iterator[Collection]:
    documents: dict[str, str] = {}
    questions = []
    for article in json.loads(file.read_bytes())["data"]:
        for paragraph in article["paragraphs"]:
            documents[source := f"p{len(documents):03}"] = paragraph["context"]
            questions += [
                Question(asked["question"].strip(), {source}, [answer["text"] for answer in asked["answers"]])
                for asked in paragraph["qas"]
            ]
    yield Collection(documents, questions)


def locomo(file: Path) -> Iterator[Collection]:
    for sample in json.loads(file.read_bytes()):
        talk = sample["conversation"]
        documents = {
            name: f"# {talk[f'{name}_date_time']}\n\n" + "\n".join(map(_turn, turns))
            for name, turns in talk.items()
            if re.fullmatch(r"session_\d+", name)
        }
        questions = [
            Question(asked["question"].strip(), {f"session_{number}" for number in evidence}, [])
            for asked in sample["qa"]
            if asked["category"] != 5 and (evidence := re.findall(r"D(\d+):", " ".join(asked["evidence"])))
        ]
        yield Collection(documents, questions)


def _turn(turn: Mapping[str, str]) -> str:
    photo = f" [shares {turn['blip_caption']}]" if "blip_caption" in turn else ""
    return f"{turn['speaker']}: {turn['text']}{photo}"


def manuals(folder: Path, chosen: str) -> Iterator[Collection]:
    """Each manual is a store, and all its pages are documents."""
    asked = [one for one in map(json.loads, QUESTIONS.read_text().splitlines()) if one["set"] == chosen]
    for manual, pattern in MANUALS.items():
        pages = (page for page in sorted((folder / manual).glob(pattern)) if "_modules" not in page.parts)
        questions = [
            Question(one["question"], set(one["pages"]), one["answers"])
            for one in asked
            if one["pages"][0].startswith(manual)
        ]
        yield Collection({str(page.relative_to(folder)): _markdown(page) for page in pages}, questions)


@cache
def _markdown(page: Path) -> str:
    if page.suffix != ".html":
        return (gzip.decompress(page.read_bytes()) if page.suffix == ".gz" else page.read_bytes()).decode()
    title, text, *_ = html_to_markdown(page.read_text(errors="replace"))
    return text if text.startswith("# ") else f"# {title}\n\n{text}"


def ask_semantic(model: str, documents: Mapping[str, str], questions: Sequence[str]) -> Results:
    config.user_file().parent.mkdir(parents=True)
    config.user_file().write_text(f"[search]\nsemantic = true\nmodel = {json.dumps(model)}\n")
    return ask_memex(documents, questions)


def measure(engine: Engine, collections: Sequence[Collection]) -> str:
    first = five = answered = 0
    for documents, questions in collections:
        with scratch(keep=("HF_", "SSL_", "REQUESTS_")):
            for question, found in zip(questions, engine(documents, [each.text for each in questions]), strict=True):
                first += bool(found) and found[0].source in question.sources
                five += any(hit.source in question.sources for hit in found[:5])
                shown = found[0].snippet if found else ""
                answered += any(answer in shown or answer in " ".join(shown.split()) for answer in question.answers)
    count = sum(len(collection.questions) for collection in collections)
    snippet = f"{answered / count:.1%}" if collections[0].questions[0].answers else "-"
    return f"{count} | {first / count:.1%} | {five / count:.1%} | {snippet}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--semantic", metavar="MODEL", help="also measure with this model, a name or an absolute path")
    parser.add_argument("--manuals", type=Path, help="the folder with Debian's doc packages, as MANUALS lists them")
    parser.add_argument("--only", default="", help="the sets whose name holds this")
    add_peer_option(parser)
    options = parser.parse_args()
    engines: dict[str, Engine] = {"memex": ask_memex, "plain FTS5": ask_plain}
    if options.semantic:
        engines["memex, semantic"] = partial(ask_semantic, options.semantic)
    if options.peer:
        engines["context-mode"] = partial(ask_peer, options.peer)
    sets = {file.stem: xquad(file) for file in sorted(options.data.glob("xquad/*.json"))}
    sets |= {file.stem: locomo(file) for file in options.data.glob("locomo/*.json")}
    sets |= (
        {f"manuals, {half}": manuals(options.manuals, half) for half in ("tuned", "held-out")}
        if options.manuals
        else {}
    )
    print("| Set | Engine | Questions | Right first | Within five | Answer in first snippet |\n" + "|---" * 6 + "|")
    for name in filter(lambda name: options.only in name, sets):
        collections = list(sets[name])
        for label, engine in engines.items():
            print(f"| {name} | {label} | {measure(engine, collections)} |", flush=True)


if __name__ == "__main__":
    main()
