"""The MCP server: a thin door to the features."""
