"""The dashboard: one page, written to a file or served."""

from pathlib import Path

from memex import files, paths
from memex.dashboard import data, page
from memex.memory.storage import banks


def rebuild() -> Path:
    """Write the static page beside the banks."""
    paths.private_dir("banks")
    files.write_atomic(banks.dashboard_file(), page.render(data.gather()).encode(errors="replace"))
    return banks.dashboard_file()
