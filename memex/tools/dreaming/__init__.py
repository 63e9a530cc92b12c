"""The parts of `memex dream` that join hosts and memory."""
