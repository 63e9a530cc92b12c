"""How much of the work a digest keeps, for each kind of output. An item counts only with all its parts.

python -m benchmarks.digest_kinds FOLDER [--held-out] [--verbose]

FOLDER is the one that digest_record.py filled. Failing tests get 4 KB, and so do builds, as one step of a noisy CI job.
Other kinds get what they get by default.
"""

import argparse
import json
import shlex
from collections import defaultdict
from pathlib import Path

from benchmarks.digest_cases import in_travis, plain
from benchmarks.digest_suites import run
from benchmarks.scratch import MEMEX, scratch


def reply(case: dict, program: str, folder: Path) -> str:
    output = case["output"].encode()
    (folder / "output").write_bytes(in_travis(output) if case["kind"] == "build" else output)
    budget = "--budget 4096" if case["kind"] in ("tests", "build") else ""
    options = f"--command {shlex.quote(case['command'])} --exit-code {case['exit_code']} {budget}"
    return run(f"{shlex.quote(program)} digest {options} <output", folder)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--held-out", action="store_true", help="score the third that was set aside")
    parser.add_argument("--memex", default=str(MEMEX), help="another build's program, to compare")
    parser.add_argument("--verbose", action="store_true", help="a row for each case, with what it missed")
    args = parser.parse_args()
    files = sorted((args.folder / "cases").resolve().glob("*.json"))
    rows = defaultdict(list)
    with scratch() as folder:
        for file in files:
            if (case := json.loads(file.read_text()))["held_out"] != args.held_out:
                continue
            shown = plain(text := reply(case, args.memex, folder))
            lost = [
                [part[0] for part in item if not any(plain(each) in shown for each in part)] for item in case["items"]
            ]
            rows[case["kind"]].append(row := (lost.count([]), len(lost), len(case["output"]), len(text)))
            if args.verbose:
                print(file.stem, "{}/{} items, {:,} to {:,} bytes".format(*row), list(filter(None, lost))[:3])
    print("| Kind | Outputs | Items kept | Size before | Size after |\n|---|---|---|---|---|")
    for kind, found in rows.items():
        kept, total, before, after = map(sum, zip(*found, strict=True))
        print(f"| {kind} | {len(found)} | {kept:,} of {total:,} | {before / 1000:,.0f} KB | {after / 1000:,.0f} KB |")


if __name__ == "__main__":
    main()
