"""Keep output whole under a ref, and reply with its digest."""

import io
import itertools
import shutil
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from memex import config, files, hosts
from memex.caller import Caller
from memex.digest import Digest, check_budget, digest, passes_whole
from memex.digest_settings import DigestSettings
from memex.errors import BadInput, Refused, StorageError
from memex.store import runs
from memex.text import lines
from memex.text.budget import human_size


def keep_and_digest(
    caller: Caller,
    output: bytes | Path | BinaryIO,
    *,
    budget: int | None = None,
    cap: int | None = None,
    intent: str = "",
    command: str = "",
    name: str = "",
    exit_code: int | None = None,
    note: str = "",
    always_keep: bool = False,
    locate: Callable[[str], Path | None] | None = None,
) -> Digest:
    """Store `output` as a run and digest it. Where it cannot be stored, the digest says so and has no ref.

    Output that the reply holds byte for byte is stored only with `always_keep`.
    """
    settings = _settings(caller)
    cap = cap_for(caller, budget) if cap is None else cap
    budget = settings.budget if budget is None else budget
    check_budget(budget)
    name = name or (str(output) if isinstance(output, Path) else "")
    reply = partial(digest, budget=budget, cap=cap, intent=intent, command=command, name=name, exit_code=exit_code)
    reply = partial(reply, shell=caller.shell, locate=locate)
    with _open(output, settings.input_limit) if isinstance(output, bytes | Path) else nullcontext(output) as file:
        chunks = lines.chunks(file)
        head = list(itertools.islice(chunks, budget // lines.CHUNK + 2))
        if not always_keep and passes_whole(b"".join(head), budget=budget, exit_code=exit_code, note=note):
            return reply(b"".join(head), note=note)
        spool = _Spool(itertools.chain(head, chunks), settings.input_limit)
        try:
            run = spool.keep(lambda: runs.start(caller.project.id, command or name, source=name), exit_code)
        except (OSError, StorageError) as error:
            cause = error.strerror if isinstance(error, OSError) else None
            return reply(spool.replay(), note=_joined(f"log not kept: {cause or 'cannot store'}", note))
        if spool.is_cut:
            note = _joined(f"input cut at {human_size(settings.input_limit)} ([digest] input_limit)", note)
        return reply(run.streams, ref=run.ref, note=note)


def cap_for(caller: Caller, budget: int | None) -> int:
    """The most that a reply of memex's own may take. A budget that the caller gave is a hard limit."""
    if budget is not None:
        return 0
    cap = _settings(caller).cap
    if not caller.platform:
        return cap
    host = hosts.get(caller.platform)
    return min(cap, host.output_cap if caller.shell else host.reply_cap)


class _Spool:
    """Copies chunks into a run, and can give them all back if the disk fills on the way."""

    def __init__(self, chunks: Iterator[bytes], limit: int) -> None:
        self.is_cut = False
        self._chunks = self._up_to(limit, chunks)
        self._run: runs.Run | None = None
        self._written = 0
        self._pending = b""

    def keep(self, start: Callable[[], runs.Run], exit_code: int | None) -> runs.Run:
        self._run = start()
        with files.create_private(self._run.stdout) as log:
            for chunk in self._chunks:
                self._pending = chunk
                log.write(chunk)
                log.flush()
                self._written += len(chunk)
                self._pending = b""
        return runs.finish(self._run, exit_code)

    def replay(self) -> Iterator[bytes]:
        if self._run:
            with suppress(FileNotFoundError), self._run.stdout.open("rb") as log:
                while data := log.read(min(lines.CHUNK, self._written - log.tell())):
                    yield data
            shutil.rmtree(self._run.folder, ignore_errors=True)
        if self._pending:
            yield self._pending
        yield from self._chunks

    def _up_to(self, limit: int, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.is_cut = len(chunk) > limit
            yield chunk[:limit]
            if self.is_cut:
                return
            limit -= len(chunk)


def _settings(caller: Caller) -> DigestSettings:
    return config.load(DigestSettings, caller.project.root)


def _open(output: bytes | Path, limit: int) -> BinaryIO:
    if isinstance(output, bytes):
        return io.BytesIO(output)
    try:
        if output.stat().st_size > limit:
            raise Refused(f"{output} is over {human_size(limit)}. Digest a part of it, or raise [digest] input_limit.")
        return output.open("rb")
    except OSError as error:
        raise BadInput(f"{output} cannot be read: {error.strerror}. Give the path of a readable file.") from None


def _joined(*notes: str) -> str:
    return "; ".join(filter(None, notes))
