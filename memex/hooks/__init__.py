"""The hooks: a thin door from a host's events to the features."""
