"""Logs of what each session changed in its worktree."""
