"""Recorded conversations, played through the decisions of the hooks."""
