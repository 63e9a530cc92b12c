"""What a dream does with pairs of notes in free prose: python -m benchmarks.dream_pairs

The pairs are model-written and model-labelled, one by one and without templates. The distinct ones are
as near to each other as two facts can be.
"""

from collections import defaultdict
from pathlib import Path

from memex.dream import likeness


def main() -> None:
    pairs = defaultdict(list)
    for line in Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines():
        label, one, other = line.split("\t")
        pairs[label].append((one, other))
    for label, group in pairs.items():
        merged = sum(likeness.same(*pair) for pair in group)
        flagged = sum(bool(likeness.conflicts(pair)) for pair in group)
        print(f"{label}: {len(group)} pairs, {merged} merged, {flagged} flagged as contradicting")


if __name__ == "__main__":
    main()
