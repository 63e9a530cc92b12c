"""LoCoMo played through the context engine: how often all of a question's evidence is in the assembled context.

    python -m benchmarks.engine_locomo DATA [--budget 4000] [--only N] [--no-names] [--semantic MODEL]

DATA holds locomo/locomo.json (Maharana and others, CC BY-NC 4.0).
"""

import argparse
import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from benchmarks.scratch import scratch
from memex import config
from memex.conversation.chat_user import ChatUser
from memex.conversation.context import Request, opened
from memex.conversation.message import ASSISTANT, USER, Message
from memex.text.budget import estimate_tokens

HEADER_TOKENS = 100
"""Set aside for what the plugin adds to the system prompt."""


def turns(sample: dict[str, Any], *, names: bool = True) -> Iterator[tuple[str, str, Message]]:
    """Each turn's id, its own words, and the message that it is played as."""
    talk = sample["conversation"]
    for name, session in talk.items():
        if isinstance(session, list):
            start = datetime.strptime(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").timestamp()
            for number, turn in enumerate(session):
                photo = f" [photo: {turn['blip_caption']}]" if "blip_caption" in turn else ""
                text = f"{turn['speaker']}: " * names + turn["text"] + photo
                role = USER if turn["speaker"] == talk["speaker_a"] else ASSISTANT
                yield turn["dia_id"], turn["text"], Message(role, text, start + number)


def assembled(person: ChatUser, history: Sequence[Message], budget: int, prompt: str) -> str:
    """The text of the context, with the history handed over as the plugin does it: the newest part first."""
    size = 128
    while True:
        tail = history[-size:]
        with opened(person) as conversation:
            context = conversation.assemble(Request(tail, budget, prompt, len(history) - len(tail)))
        if context:
            return "\n".join([context.opening, *(message.text for message in tail[context.start :]), context.recalled])
        size *= 4


def play(sample: dict[str, Any], budget: int, names: bool) -> Iterator[tuple[bool, bool, bool, int]]:
    """For each question: all evidence shown, some shown, all in the last `budget` tokens, and the context's size."""
    person = ChatUser(Path.cwd(), user=sample["sample_id"], session="talk")
    words, history = {}, []
    for id, text, message in turns(sample, names=names):
        words[id] = " ".join(text.split())
        history.append(message)
        with opened(person) as conversation:
            conversation.keep([message], turn=id)
    baseline = " ".join(" ".join(message.text for message in history).split())[-4 * budget :]
    for asked in sample["qa"]:
        evidence = [words[id] for id in re.findall(r"D\d+:\d+", " ".join(asked["evidence"])) if id in words]
        if asked["category"] != 5 and evidence:
            context = assembled(person, history, budget - HEADER_TOKENS, asked["question"])
            size = estimate_tokens(context) + HEADER_TOKENS
            assert size <= budget
            context = " ".join(context.split())
            shown = [text in context for text in evidence]
            yield all(shown), any(shown), all(text in baseline for text in evidence), size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--budget", type=int, default=4000)
    parser.add_argument("--only", type=int, help="only the first N conversations")
    parser.add_argument("--no-names", action="store_true", help="do not put the speaker's name before each turn")
    parser.add_argument("--semantic", metavar="MODEL", help="use this embedding model, a name or an absolute path")
    options = parser.parse_args()
    samples = json.loads((options.data / "locomo/locomo.json").read_text())[: options.only]
    print(f"{'conversation':14}{'questions':>10}{'all evidence':>14}{'some':>8}{'last tokens':>13}{'mean size':>11}")
    with scratch(keep=("HF_",)):
        if options.semantic:
            config.user_file().parent.mkdir(parents=True)
            config.user_file().write_text(f"[search]\nsemantic = true\nmodel = {json.dumps(options.semantic)}\n")
        results = {each["sample_id"]: list(play(each, options.budget, not options.no_names)) for each in samples}
    results["all"] = [row for rows in results.values() for row in rows]
    for name, rows in results.items():
        every, some, baseline, size = (sum(column) / len(rows) for column in zip(*rows, strict=True))
        print(f"{name:14}{len(rows):10}{every:14.1%}{some:8.1%}{baseline:13.1%}{size:11.0f}")


if __name__ == "__main__":
    main()
