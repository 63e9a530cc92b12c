"""Reading a shell command without running it."""

from memex.shell.segment import Segment
from memex.shell.split import MAX_LENGTH, segments

__all__ = ["MAX_LENGTH", "Segment", "segments"]
