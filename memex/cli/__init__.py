"""The command line. Each command parses its arguments, calls a feature and prints the result."""
