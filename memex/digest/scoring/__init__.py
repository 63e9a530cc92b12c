"""Scoring and choosing the lines of a log."""
