"""Browser MCP servers, timed side by side."""
