"""Source files as definitions. It reads no file but its own rules, and loads a grammar only when a text needs it.

- `outline.definitions` gives a text's definitions, and `outline.outline_text` lists them within a budget.
- `model.enclosing` gives the definition that a line stands in, and `model.named` those with a name.
- `splitting.split_file` cuts a file into the passages that are indexed.
- `languages.language_of` says whether a file's language is parsed.
"""
