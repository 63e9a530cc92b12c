"""Bulk kept whole on disk under short refs. Plain files, so it works when no database does."""
