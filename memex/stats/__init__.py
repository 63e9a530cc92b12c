"""What memex kept out of context, and what it put in."""
