"""VS Code's Local harness. Its Copilot harness is Copilot CLI's runtime, so there memex runs as that host."""
