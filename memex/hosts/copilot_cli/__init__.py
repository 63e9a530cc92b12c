"""Copilot CLI, and the same runtime inside VS Code."""
