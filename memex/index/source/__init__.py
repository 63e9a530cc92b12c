"""The project's own files, searched with no index step.

- `opening.using` finds the files, brings their index up to date, and gives them to a use case as a `Tree`.
- `hits.search` ranks them for a query. The weights are in `ranking`.
- `references` finds each line that holds a name or a literal text.
- `store.forget` deletes the index.
"""
