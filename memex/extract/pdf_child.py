"""The earlier names of what `local_files` now holds."""

from memex.extract import local_files

MAGIC = b"%PDF-"
SUFFIX = ".pdf"
FAILURES = local_files.FAILURES


def read(path: str, data: bytes, seconds: int) -> tuple[str, str]:
    return local_files.read(path, data, seconds)[:2]
