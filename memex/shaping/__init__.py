"""Deciding what the agent is shown of a host tool's output."""
