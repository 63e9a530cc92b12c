"""`memex sidecar`: the process behind OpenClaw's plugin."""
