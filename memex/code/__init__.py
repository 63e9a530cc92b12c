"""Source files as definitions."""
