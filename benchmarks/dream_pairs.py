"""Whether a note is connected with the one that it repeats or reverses: python -m benchmarks.dream_pairs

The pairs are model-written and model-labelled, one by one and without templates. The first notes of all pairs
make up one bank. The distinct ones are as near to each other as two facts can be.
"""

from collections import Counter, defaultdict
from pathlib import Path

from memex.memory import remembering
from memex.memory.similarity import LIMITS, Entry, Listed, Subjects, spellings
from memex.memory.storage import notes


def entry(text: str, rank: int) -> Entry:
    return Entry(text, rank, " ".join(spellings(text)))


def main() -> None:
    rows = [line.split("\t") for line in Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()]
    bank = [entry(text, 0) for text in dict.fromkeys(first for _, first, _ in rows)]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for label, first, second in rows:
        old, new = entry(first, 0), entry(second, 1)._replace(id="new")
        known, is_same = Subjects([Listed([*bank, new])]), notes.key_of(first) == notes.key_of(second)
        counts[label].update(
            pairs=1,
            merged=is_same,
            named=is_same or old in known.worth_naming(new, remembering.MOST_SIMILAR),
            asked=not is_same and known.likeness(old, new) >= LIMITS.twin,
            ahead_at_the_start=new in known.newer_touching(old),
            ahead_in_any_search=new in known.newer_alike(old),
        )
    print(f"A bank of {len(bank)} notes")
    for label, count in counts.items():
        print(f"{label}: " + ", ".join(f"{number} {what.replace('_', ' ')}" for what, number in count.items()))


if __name__ == "__main__":
    main()
