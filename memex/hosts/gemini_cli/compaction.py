"""Telling a real compression from PreCompress, which fires before every request."""

from memex.hosts.events import Json, list_of, path_of, text_of
from memex.hosts.jsonl import latest_with
from memex.session import marks

_SUMMARY_END = "</state_snapshot>"


def is_real(payload: Json) -> bool:
    """True once for each compression: before one that the user asked for, and just after any other."""
    session, transcript = text_of(payload, "session_id"), path_of(payload, "transcript_path")
    if text_of(payload, "trigger") == "manual":
        marks.first_time("", "compression announced", session)
        return True
    summary = next(filter(is_summary, latest_with(transcript, _SUMMARY_END)), None)
    if summary is None or not marks.first_time("", "compression seen", session, text_of(summary, "id")):
        return False
    return marks.take("", "compression announced", session) is None


def is_summary(record: Json) -> bool:
    """Whether a transcript's record is the summary that took the place of earlier turns."""
    first = text_of(parts[0], "text") if (parts := list_of(record, "content")) else text_of(record, "content")
    return record.get("type") == "user" and _SUMMARY_END in first
