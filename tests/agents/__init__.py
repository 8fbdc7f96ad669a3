"""The agent tools: end to end through an MCP client, and their pure logic alone."""
