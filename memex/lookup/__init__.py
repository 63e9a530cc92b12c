"""Finding and reading, across the project's files, the index, the run logs and the notes.

- `search.search` answers questions, and `references` says where a name is defined and used.
- `read.read` gives exact text: of a ref, a file or one definition.
- `outline.outline` lists what a file or a folder defines.
"""
