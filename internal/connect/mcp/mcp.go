// Package mcp connects to MCP servers.
package mcp

// Manager holds the servers.
type Manager struct{}
