"""Terms, scores, excerpts and dates. No I/O."""
