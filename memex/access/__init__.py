"""What code and memex's tools may read and write: the sandbox's rules for a caller."""
