"""How often search puts the right passage first, and the answer in the first snippet.

    python -m benchmarks.search_quality DATA [--manuals /usr/share/doc] [--guides FOLDER] [--only NAME]
        [--peer PREFIX] [--semantic MODEL] [--engine NAME]

DATA holds xquad/xquad.LANGUAGE.json and locomo/locomo.json. Each XQuAD paragraph is a document, as is
each session of a LoCoMo conversation; each conversation has a store of its own.

The manuals are Debian's git-doc, sqlite3-doc, mkdocs-doc, python-django-doc, nodejs-doc, python3.11-doc and
postgresql-doc-15, each in a store of its own. The tools are apache2-doc, python-celery-doc, python-scrapy-doc,
python-pytest-doc and borgbackup-doc, all in one. The libraries are python-flask-doc, sphinx-doc, python-sqlalchemy-doc,
postfix-doc, python-aiohttp-doc and cmake-doc, each in its own. FOLDER holds github.com/awsdocs/NAME at each commit
in GUIDES.

Tune on the tuned questions only. The others are there to check.
"""

import argparse
import gzip
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.peer import add_peer_option
from benchmarks.scratch import scratch
from benchmarks.search_engines import Results, ask_memex, ask_memex_about_files, ask_peer, ask_plain
from memex import config
from memex.extract import html_to_markdown

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
TUNED, HELD_OUT, FURTHER = "tuned", "held-out", "further-held-out"
"""The further questions were written apart from the first, and accept only an answer's own words."""
TUNED_CONVERSATIONS = 3
MANUALS = {
    "git-doc": "*.html",
    "sqlite3": "*.html",
    "mkdocs/html": "**/*.html",
    "python-django-doc/html": "**/*.html",
    "nodejs/api": "*.md*",
    "python3.11/html/library": "*.html",
    "postgresql-doc-15/html": "*.html",
}
TOOLS = (
    "apache2-doc/manual/en",
    "python-celery-doc/html",
    "python-scrapy-doc/html",
    "python-pytest-doc/html",
    "borgbackup-doc/html",
)
LIBRARIES = (
    "python-flask-doc/html",
    "sphinx-doc/html",
    "python-sqlalchemy-doc/html",
    "postfix/html",
    "python-aiohttp-doc/html",
    "cmake-data/html",
)
GUIDES = {
    "amazon-athena-user-guide": "765e909",
    "amazon-cloudfront-developer-guide": "1c964d4",
    "amazon-cognito-developer-guide": "85b058f",
    "amazon-dynamodb-developer-guide": "8229480",
    "amazon-ecs-developer-guide": "49232cf",
    "amazon-efs-user-guide": "3046dd7",
    "amazon-route53-docs": "b5a28eb",
    "amazon-s3-userguide": "cc53dd6",
    "amazon-sns-developer-guide": "f704d8c",
    "amazon-sqs-developer-guide": "39de636",
    "aws-codebuild-user-guide": "66cc3be",
    "aws-kms-developer-guide": "3447fd9",
    "aws-lambda-developer-guide": "c5f6ee4",
    "aws-step-functions-developer-guide": "3d6752c",
}


class Question(NamedTuple):
    text: str
    sources: set[str]
    answers: list[str]
    part: str = TUNED


class Collection(NamedTuple):
    documents: dict[str, str]
    questions: list[Question]


class Mark(NamedTuple):
    question: Question
    first: bool
    five: bool
    answered: bool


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
    for position, sample in enumerate(json.loads(file.read_bytes())):
        part = TUNED if position < TUNED_CONVERSATIONS else HELD_OUT
        talk = sample["conversation"]
        documents = {
            name: f"# {talk[f'{name}_date_time']}\n\n" + "\n".join(map(_turn, turns))
            for name, turns in talk.items()
            if re.fullmatch(r"session_\d+", name)
        }
        questions = [
            Question(asked["question"].strip(), {f"session_{number}" for number in evidence}, [], part)
            for asked in sample["qa"]
            if asked["category"] != 5 and (evidence := re.findall(r"D(\d+):", " ".join(asked["evidence"])))
        ]
        yield Collection(documents, questions)


def _turn(turn: Mapping[str, str]) -> str:
    photo = f" [shares {turn['blip_caption']}]" if "blip_caption" in turn else ""
    return f"{turn['speaker']}: {turn['text']}{photo}"


def manuals(folder: Path) -> Iterator[Collection]:
    for manual, pattern in MANUALS.items():
        yield Collection(_pages(folder, [manual], pattern), _questions("search-questions.jsonl", [manual]))


def guides(folder: Path) -> Iterator[Collection]:
    return files(folder, list(GUIDES), "doc_source/*.md")


def files(folder: Path, names: Sequence[str], pattern: str) -> Iterator[Collection]:
    yield Collection(_pages(folder, names, pattern), _questions("search-guide-questions.jsonl", names))


def _pages(folder: Path, names: Sequence[str], pattern: str) -> dict[str, str]:
    pages = (page for name in names for page in sorted((folder / name).glob(pattern)) if page.exists())
    return {str(page.relative_to(folder)): _markdown(page) for page in pages if "_modules" not in page.parts}


def _questions(fixture: str, names: Sequence[str]) -> list[Question]:
    both = (FIXTURES / name for name in (fixture, "search-further-questions.jsonl"))
    asked = [json.loads(line) for file in both for line in file.read_text().splitlines()]
    return [
        Question(one["question"], set(one["pages"]), one["answers"], one["set"].split()[-1])
        for one in asked
        if one["pages"][0].startswith(tuple(names))
    ]


@cache
def _markdown(page: Path) -> str:
    if page.suffix != ".html":
        return (gzip.decompress(page.read_bytes()) if page.suffix == ".gz" else page.read_bytes()).decode()
    title, text, *_ = html_to_markdown(page.read_text(errors="replace"))
    return text if text.startswith("# ") else f"# {title}\n\n{text}"


def ask_semantic(model: str, ask: Engine, documents: Mapping[str, str], questions: Sequence[str]) -> Results:
    config.user_file().parent.mkdir(parents=True)
    config.user_file().write_text(f"[search]\nsemantic = true\nmodel = {json.dumps(model)}\n")
    return ask(documents, questions)


def measure(engine: Engine, collections: Sequence[Collection]) -> str:
    return _cells(list(_marks(engine, collections)))


def _marks(engine: Engine, collections: Sequence[Collection]) -> Iterator[Mark]:
    for documents, questions in collections:
        with scratch(keep=("HF_", "SSL_", "REQUESTS_")):
            for question, found in zip(questions, engine(documents, [each.text for each in questions]), strict=True):
                right = [hit.source in question.sources for hit in found[:5]]
                shown = found[0].snippet if found else ""
                plain = " ".join(shown.replace("\\", "").split())
                answered = any(answer in shown or answer in plain for answer in question.answers)
                yield Mark(question, any(right[:1]), any(right), answered)


def _cells(marks: Sequence[Mark]) -> str:
    first, five, answered = (f"{fmean(mark[column] for mark in marks):.1%}" for column in (1, 2, 3))
    return f"{len(marks)} | {first} | {five} | {answered if marks[0].question.answers else '-'}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--semantic", metavar="MODEL", help="also measure with this model, a name or an absolute path")
    parser.add_argument("--manuals", type=Path, help="the folder with Debian's doc packages")
    parser.add_argument("--guides", type=Path, help="the folder with the cloud provider's guides")
    parser.add_argument("--only", default="", help="the sets whose name holds this")
    parser.add_argument("--engine", default="", help="the engines whose name holds this")
    add_peer_option(parser)
    options = parser.parse_args()
    sets = {file.stem: xquad(file) for file in sorted(options.data.glob("xquad/*.json"))}
    sets |= {file.stem: locomo(file) for file in options.data.glob("locomo/*.json")}
    if options.guides:
        sets["guides"] = guides(options.guides)
    if options.manuals:
        sets |= {"manuals": manuals(options.manuals), "tools": files(options.manuals, TOOLS, "**/*.html")}
        sets["libraries"] = chain.from_iterable(files(options.manuals, [name], "**/*.html") for name in LIBRARIES)
    print("| Set | Engine | Questions | Right first | Within five | Answer in first snippet |\n" + "|---" * 6 + "|")
    for name in filter(lambda name: options.only in name, sets):
        folder = {"guides": options.guides, "tools": options.manuals, "libraries": options.manuals}.get(name)
        ask: Engine = partial(ask_memex_about_files, folder.resolve()) if folder else ask_memex
        engines: dict[str, Engine] = {"memex": ask, "plain FTS5": ask_plain}
        if options.semantic:
            engines["memex, semantic"] = partial(ask_semantic, options.semantic, ask)
        if options.peer:
            engines["context-mode"] = partial(ask_peer, options.peer)
        collections = list(sets[name])
        for label in filter(lambda label: options.engine in label, engines):
            marks = list(_marks(engines[label], collections))
            for part in (TUNED, HELD_OUT, FURTHER):
                if some := [mark for mark in marks if mark.question.part == part]:
                    print(f"| {name}, {part} | {label} | {_cells(some)} |", flush=True)


if __name__ == "__main__":
    main()
