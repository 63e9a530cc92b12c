"""Whether notes rank as well as other documents do: LoCoMo's sessions as notes, beside the same as indexed content.

python -m benchmarks.memory_search DATA
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.search_engines import Found, Results, ask_memex
from benchmarks.search_quality import locomo, measure
from memex.tools import memory, notes
from memex.tools.caller import Caller


def ask_memory(documents: Mapping[str, str], questions: Sequence[str]) -> Results:
    caller = Caller(Path.cwd())
    sources = {memory.remember(caller, text).note.id: source for source, text in documents.items()}
    for question in questions:
        yield [Found(sources[hit.document.meta["id"]], hit.snippet) for hit in notes.search(caller, question)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/locomo.json")
    conversations = list(locomo(parser.parse_args().data / "locomo/locomo.json"))
    print("| Command | Questions | Right first | Within five | |\n" + "|---" * 5 + "|")
    for command, engine in (("memex memory search", ask_memory), ("memex search", ask_memex)):
        print(f"| {command} | {measure(engine, conversations)} |", flush=True)


if __name__ == "__main__":
    main()
