"""`hexdlt mcp`: the questions and diff as tools for an AI agent. Only `server` imports the MCP SDK."""
