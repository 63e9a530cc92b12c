"""Use cases: what the command line, the MCP server and the hooks all call."""
