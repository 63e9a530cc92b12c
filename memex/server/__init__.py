"""The MCP server. `main` runs it, `tool_list` declares its tools, and `handlers` calls the features."""
