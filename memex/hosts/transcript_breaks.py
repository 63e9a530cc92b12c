"""Finding, in a growing transcript, a compaction, rewind or failed edit, after which memex must not refer back.

No hook reports a rewind or a failed edit, so the new bytes are searched for them. A tool's output cannot imitate a
sign with quotes, since quotes inside a JSON string are escaped. A false sign only makes memex show text again.
"""

import mmap
import re
from dataclasses import dataclass
from pathlib import Path

FAILED_EDITS = ("<tool_use_error>String to replace not found", "apply_patch verification failed")
"""An agent whose edit did not match has a wrong picture of the file, and reads it again to correct that."""
_BREAKS = (b'compact_boundary"', b'"type":"compacted"', b'"thread_rolled_back"', *map(str.encode, FAILED_EDITS))
_RESULTS = (b'"type":"tool_result"', b'_call_output"')
_PROMPT = re.compile(
    rb'(\{"parentUuid":(?:null|"[\w-]+"),)[^\n]{0,400}?"type":"user","message":\{"role":"user","content":'
    rb'(?:"|\[\{"type":"(?:text|image)")'
)


@dataclass(frozen=True)
class Growth:
    end: int
    results: int = 0
    is_broken: bool = False


def since(transcript: Path, start: int | None) -> Growth:
    """What was added after the offset `start`. Without one, only where the transcript ends now."""
    try:
        with transcript.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as text:
            end = text.rfind(b"\n") + 1
            if start is None or start > end:
                return Growth(end, is_broken=start is not None)
            added = text[start:end]
            is_broken = any(sign in added for sign in _BREAKS) or any(
                _is_rewound(text, prompt[1], start + prompt.start()) for prompt in _PROMPT.finditer(added)
            )
            return Growth(end, sum(map(added.count, _RESULTS)), is_broken)
    except (OSError, ValueError):
        return Growth(0, is_broken=bool(start))


def _is_rewound(text: mmap.mmap, opening: bytes, before: int) -> bool:
    """A prompt typed after a rewind in Claude Code has the same parent as the prompt that it replaces."""
    while (before := text.rfind(opening, 0, before)) >= 0:
        if _PROMPT.match(text[before : before + 600]):
            return True
    return False
