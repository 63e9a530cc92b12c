"""The MCP server: a thin door to `memex.tools`."""
