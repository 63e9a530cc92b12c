"""What replay would offer from recorded conversations: python -m benchmarks.memory_candidates GIT_DIR...

Each GIT_DIR has Claude Code or Codex transcripts on the branch entire/checkpoints/v1. They are only read.
The candidates are printed, so that a reader can judge how many are lasting preferences or decisions.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from memex.dream import candidates
from memex.hosts import transcripts


def prompts(git_dir: str) -> Iterator[str]:
    git = ["git", "-C", git_dir]
    listed = subprocess.check_output([*git, "ls-tree", "-r", "entire/checkpoints/v1"], text=True).splitlines()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "transcript.jsonl")
        for blob in sorted({line.split()[2] for line in listed if line.endswith("/full.jsonl")}):
            lines = subprocess.run([*git, "cat-file", "blob", blob], capture_output=True).stdout.split(b"\n")
            # Tool output is most of a transcript, and slow to parse.
            file.write_bytes(b"\n".join(x for x in lines if b'"tool_result"' not in x and b"_call_output" not in x))
            for platform in ("claude-code", "codex"):
                yield from (message.text for message in transcripts.read(platform, file) if message.role == "user")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("git_dirs", nargs="+")
    typed = {text for git_dir in parser.parse_args().git_dirs for text in prompts(git_dir)}
    found = sorted({sentence for text in typed for sentence in candidates.found_in(candidates.own_words(text))})
    print(*found, f"Candidates: {len(found)}, from {len(typed):,} different prompts", sep="\n")


if __name__ == "__main__":
    main()
