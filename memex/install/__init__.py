"""Wiring memex into hosts, checking it, and taking it out again."""
