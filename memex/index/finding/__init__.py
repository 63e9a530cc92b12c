"""Finding sections: candidates from FTS5, a closer look at each, and what a query means in this index."""
