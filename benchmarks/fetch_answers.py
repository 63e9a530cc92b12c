"""How often the first reply to a fetch holds the fact, sample or table row that a question needs.

    python -m benchmarks.fetch_answers [--peer FOLDER] [--held-out]

The questions in fixtures/pages/questions.tsv are model-labelled, and are about pages of python3.11-doc,
postgresql-doc-15, sqlite3-doc, git-doc and mkdocs-doc. context-mode's fetch takes no question, so it
is also given a second call, a search. `--held-out` asks the search benchmark's held-out questions instead, each of
the page that answers it.
"""

import argparse
import json
import re
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean

from benchmarks.peer import add_peer_option, peer
from benchmarks.scratch import scratch
from memex.caller import Caller
from memex.fetch.one_page import fetch
from memex.text.budget import size
from tests.support.web import Site

QUESTIONS = Path(__file__).resolve().parents[1] / "fixtures/pages/questions.tsv"


def holds(reply: str, facts: list[str]) -> bool:
    """Any of them, markup and spacing aside."""
    plain, *wanted = (re.sub(r"[\s`*|\\]+", "", text) for text in (reply, *facts))
    return any(fact in plain for fact in wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--questions", type=Path, default=QUESTIONS)
    parser.add_argument("--held-out", action="store_true")
    add_peer_option(parser)
    options = parser.parse_args()
    cases = [line.split("\t") for line in options.questions.read_text().splitlines()]
    if options.held_out:
        asked = map(json.loads, (QUESTIONS.parents[1] / "search-questions.jsonl").read_text().splitlines())
        cases = [[one["pages"][0], one["question"], *one["answers"]] for one in asked if one["set"] != "tuned"]
        cases = [case for case in cases if Path("/usr/share/doc", case[0]).exists()]
    replies: dict[str, list[str]] = defaultdict(list)
    with scratch() as project, Site() as site, ExitStack() as stack:
        other = stack.enter_context(peer(options.peer)) if options.peer else None
        top = site.folder("/", "/usr/share/doc")
        for page, question, *facts in cases:
            replies["memex, one call"].append(reply := fetch(Caller(project), top + page, questions=[question]).text)
            if not holds(reply, facts):
                print(f"missed: {page}: {question}")
            if other:
                first = other.call("ctx_fetch_and_index", url=top + page, source=page)
                replies["context-mode, one call"].append(first)
                # A server of its own for each search, because it throttles searches that come quickly.
                with peer(options.peer) as fresh:
                    second = fresh.call("ctx_search", queries=[question], source=page)
                replies["context-mode, two calls"].append(first + second)
    print("| | Answered | Mean bytes |\n|---|---|---|")
    for tool, texts in replies.items():
        answered = sum(holds(text, facts) for text, (_, _, *facts) in zip(texts, cases, strict=True))
        print(f"| {tool} | {answered} of {len(cases)} | {mean(map(size, texts)):,.0f} |")


if __name__ == "__main__":
    main()
