package mcptest

import (
	"context"
	"os"
	"os/exec"
	"syscall"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// keeper returns a server that works on files in its folder. It opens keeper.db as it starts, and never closes it.
func keeper() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "keeper"}, nil)
	database, err := os.OpenFile("keeper.db", os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		syscall.Exit(1)
	}
	Add(server, "store", "Writes to its database.", func(_ context.Context, text string) (*sdk.CallToolResult, error) {
		_, err := database.WriteAt([]byte(text), 0)
		return Text("stored"), err
	})
	Add(server, "shell", "Runs a script.", func(ctx context.Context, script string) (*sdk.CallToolResult, error) {
		output, _ := exec.CommandContext(ctx, "sh", "-c", script).CombinedOutput() // a failure shows in it
		return Text(string(output)), nil
	})
	return server
}
