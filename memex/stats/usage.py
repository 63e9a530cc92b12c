"""Bookkeeping for `memex stats`. None of it ever raises: a reply matters more than its count."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Protocol

from memex import files, hosts
from memex.caller import Caller
from memex.errors import NotFound, StorageError
from memex.session import faults
from memex.stats import savings
from memex.store import refs, runs
from memex.text.budget import utf8

USUAL_CAP = 30_000
"""The lowest cap that a host puts on shell output, for when the host is not known."""


class Digested(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def ref(self) -> str | None: ...
    @property
    def bytes_in(self) -> int: ...
    @property
    def bytes_out(self) -> int: ...


def note_digest(
    caller: Caller,
    digest: Digested,
    *,
    command: str,
    would_show: int | None = None,
    failed: bool = False,
    lossless: bool = False,
) -> None:
    """Output that came back whole is not counted. A command that runs again is no miss of a `lossless` reply."""
    if digest.bytes_out >= digest.bytes_in and not lossless:
        return
    with bookkeeping():
        if digest.ref:
            files.write_atomic(runs.load(digest.ref).digest, utf8(digest.text))
        if would_show is None:
            host = caller.platform and hosts.get(caller.platform)
            would_show = host.would_show(digest.bytes_in, failed) if host else min(digest.bytes_in, USUAL_CAP)
        entry = savings.Entry(caller.project.id, caller.session, "digest", digest.bytes_out, command, digest.ref)
        savings.record(replace(entry, bytes_in=digest.bytes_in, would_show=would_show, lossless=lossless))


def note_whole(caller: Caller, size: int) -> None:
    """Output that the agent got as it was, which is what a saving is a share of."""
    with bookkeeping():
        savings.record(savings.Entry(caller.project.id, caller.session, "whole", size))


def note_asked_again(ref: str) -> None:
    """A reply that pointed back was not enough."""
    with bookkeeping():
        savings.mark_asked_again(ref)


def note_read(caller: Caller, ref: str, size: int) -> None:
    with bookkeeping():
        savings.record(savings.Entry(caller.project.id, caller.session, "read", size, ref=refs.parse(ref)[0]))


def note_own_text(caller: Caller, size: int) -> None:
    """Tool lists, advice, redirects and search replies: text that the agent would not have had without memex."""
    with bookkeeping():
        savings.record(savings.Entry(caller.project.id, caller.session, "own", size))


def note_command(caller: Caller, command: str) -> None:
    with bookkeeping():
        savings.mark_reruns(caller.project.id, caller.session, command)


def note_edit(caller: Caller) -> None:
    with bookkeeping():
        savings.settle(caller.project.id)


@contextmanager
def bookkeeping() -> Iterator[None]:
    with faults.contained("stats"), suppress(OSError, NotFound, StorageError):
        yield
