"""Giving the memory to an assistant: the hook, the MCP server, and registering both."""
