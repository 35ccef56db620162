"""Assistant integration: the hook, the MCP server, and registering both."""
