"""Search and read, across the index, the run logs and the notes."""
