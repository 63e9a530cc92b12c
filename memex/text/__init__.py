"""Bytes to text and text to size: encodings, budgets, lines and secrets."""
