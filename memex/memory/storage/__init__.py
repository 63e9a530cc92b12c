"""Banks on disk: their files, their history, and how notes go in and out."""
