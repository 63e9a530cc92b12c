"""The hooks. `client` is the entry point, and `dispatch` takes a host's event to its handler."""
