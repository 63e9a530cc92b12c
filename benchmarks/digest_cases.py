"""Logs with the text that a diagnosis needs, and ways to make that text harder to find."""

import gzip
import json
import random
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures/logs"
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_NAMES = ["error", "retry", "codec", "panic", "shell", "graph", "queue", "fail", "parse", "cache", "token", "crash"]


class Case(NamedTuple):
    name: str
    log: bytes
    signals: list[list[str]]
    """Each signal, in all its spellings."""

    def missed(self, reply: str) -> list[str]:
        shown = plain(reply)
        return [signal[0] for signal in self.signals if not any(plain(text) in shown for text in signal)]

    def recall(self, reply: str) -> float:
        return 1 - len(self.missed(reply)) / len(self.signals)


def plain(text: str) -> str:
    return " ".join(_COLOUR.sub("", text).split())


def load(folder: Path) -> list[Case]:
    """The `NAME.log.gz` files that the folder's `signals.json` lists."""
    signals = json.loads((folder / "signals.json").read_text(encoding="utf-8"))
    return [Case(name, gzip.decompress((folder / f"{name}.log.gz").read_bytes()), signals[name]) for name in signals]


def _noise(count: int, seed: int) -> list[str]:
    """Setting up and cleaning up, full of words that look like trouble."""
    chance = random.Random(seed)
    forms = [
        "Setting up lib{a}-{b}{n} (1.{n}-2) ...",
        "removed 'build/{a}/{b}_{n}.o'",
        "uploading artifact {a}-{b}.tar: {n} kB, 0 errors",
        "npm warn deprecated {a}-{b}@1.{n}.0: no longer supported",
        "warning: {a} {b} is slow ({n} ms)",
        "test_{a}_{b}_{n} ... ok",
    ]
    lines = (chance.choice(forms) for _ in range(count))
    return [line.format(a=chance.choice(_NAMES), b=chance.choice(_NAMES), n=chance.randrange(999)) for line in lines]


def buried(log: bytes, lines: int = 1500) -> bytes:
    """In the middle of other output, with nothing to mark where it starts or ends."""
    return "\n".join([*_noise(lines, 1), ""]).encode() + log + "\n".join([*_noise(lines, 2), ""]).encode()


def in_travis(log: bytes) -> bytes:
    """As one step of a job, between steps that succeed in spite of errors."""

    def step(command: str, output: bytes, status: int | None) -> bytes:
        start = f"travis_time:start:0a1b2c3d\r\x1b[0K$ {command}\n"
        end = "\ntravis_time:end:0a1b2c3d:start=1,finish=2,duration=1\r\x1b[0K"
        verdict = f'\x1b[{31 if status else 32};1mThe command "{command}" exited with {status}.\x1b[0m\n'
        return start.encode() + output + (end + (verdict if status is not None else "")).encode()

    harmless = "".join(f"error: cannot remove the {name} lock, going on\n" for name in _NAMES)
    progress = "".join(f"Receiving objects: {percent}%\r" for percent in range(101)) + "\n"
    steps = [
        step("./install.sh", (progress + harmless + "\n".join(_noise(600, 1))).encode(), None),
        step("./check.sh", log, 1),
        step("./report.sh", "\n".join(_noise(600, 2)).encode(), 0),
    ]
    return b"".join([*steps, b"\nDone. Your build exited with 1.\n"]).replace(b"\n", b"\r\n")


SETTINGS: dict[str, Callable[[bytes], bytes]] = {"as printed": bytes, "buried": buried, "in a Travis job": in_travis}
