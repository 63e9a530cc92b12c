"""Whether a conversation's session is found however it is stored: LoCoMo as notes, files and given content.

python -m benchmarks.memory_search DATA
"""

import argparse
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from benchmarks.search_engines import Found, Results, ask_memex
from benchmarks.search_quality import Engine, locomo, measure
from memex.caller import Caller
from memex.index.adding import index_paths
from memex.lookup.search import search
from memex.memory import finding, remembering

Layout = Callable[[datetime, list[str]], tuple[str, str]]
"""From a session's time and turns to the end of a file's name, and its text."""

LAYOUTS: dict[str, Layout] = {
    "a date heading, turns in paragraphs": lambda when, turns: (
        ".md",
        "\n\n".join([f"# {when:%B %-d, %Y}", *(re.sub(r"^(\w+:)", r"**\1**", turn) for turn in turns)]),
    ),
    "a date in front matter": lambda when, turns: (".md", "\n".join(["---", f"date: {when:%F}", "---", *turns])),
    "a date in the name": lambda when, turns: (f"_{when:%F}.md", "\n".join(turns)),
    "a date line, one paragraph": lambda when, turns: (".txt", f"Date: {when:%-d %b %Y}\n\n{' '.join(turns)}"),
    "no date": lambda _, turns: (".md", "\n".join(turns)),
}


def ask_memory(documents: Mapping[str, str], questions: Sequence[str]) -> Results:
    caller = Caller(Path.cwd())
    sources = {remembering.remember(caller, text).note.id: source for source, text in documents.items()}
    for question in questions:
        yield [Found(sources[hit.document.meta["id"]], hit.snippet) for hit in finding.search(caller, question)]


def ask_files(layout: Layout, documents: Mapping[str, str], questions: Sequence[str]) -> Results:
    caller = Caller(Path.cwd())
    for number, (source, session) in enumerate(documents.items()):
        heading, _, *turns = session.split("\n")
        ending, text = layout(datetime.strptime(heading, "# %I:%M %p on %d %B, %Y"), turns)
        (file := Path(f"s{number}{ending}")).write_text(text)
        index_paths(caller, [file], source=source)
    for question in questions:
        yield [Found(hit.source, hit.snippet) for hit in search(caller, [question]).hits]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/locomo.json")
    conversations = list(locomo(parser.parse_args().data / "locomo/locomo.json"))
    engines: dict[str, Engine] = {"notes": ask_memory, "given content": ask_memex}
    engines |= {f"files, {name}": partial(ask_files, layout) for name, layout in LAYOUTS.items()}
    print("| Stored as | Questions | Right first | Within five | |\n" + "|---" * 5 + "|")
    for name, engine in engines.items():
        print(f"| {name} | {measure(engine, conversations)} |", flush=True)


if __name__ == "__main__":
    main()
