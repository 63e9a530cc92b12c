"""HTML to Markdown: find the content, give it a plain structure, convert it."""
