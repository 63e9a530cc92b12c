"""Reading a shell command without running it."""

from memex.shell.segment import Segment, Sink
from memex.shell.split import segments

__all__ = ["Segment", "Sink", "segments"]
