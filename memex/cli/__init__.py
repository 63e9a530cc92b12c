"""The command line: a thin door to `memex.tools`."""
