"""Checks that a user may switch on."""
