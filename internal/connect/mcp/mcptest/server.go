// Package mcptest provides MCP servers for tests, made with the official SDK:
// as a child process, over HTTP, and behind a sign-in service.
package mcptest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const childFlag = "--mcp-server"

// Argv is the command that starts this test binary as a server of a kind that Main knows.
func Argv(t testing.TB, kind string, more ...string) []string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return append([]string{self, childFlag, kind}, more...)
}

// Main must be called in TestMain. If this process was started by Argv, it serves and exits.
func Main() {
	if len(os.Args) < 3 || os.Args[1] != childFlag {
		return
	}
	kind, input := os.Args[2], bufio.NewReader(os.Stdin)
	server := New(kind)
	switch kind {
	case "noisy":
		fmt.Println("Listening on standard input {")
		fmt.Println(`{"level":"debug","sent":{"jsonrpc":"2.0","id":1}}`)
		fmt.Fprint(os.Stderr, strings.Repeat("noise noise noise\n", 60000))
	case "broken":
		fmt.Fprint(os.Stderr, strings.Repeat("noise noise noise\n", 60000), "fatal: bad key ", os.Getenv("SERVICE_KEY"), "\n")
		syscall.Exit(3)
	case "keeper":
		server = keeper()
	case "silent":
		time.Sleep(time.Hour)
	case "deaf", "touchy": // old servers, which ignore the question for a revision or end over it
		first, _ := input.ReadString('\n')
		if !strings.Contains(first, "server/discover") {
			input = bufio.NewReader(io.MultiReader(strings.NewReader(first), input))
		} else if kind == "touchy" {
			syscall.Exit(1)
		}
	}
	_ = server.Run(context.Background(), &sdk.IOTransport{Reader: io.NopCloser(input), Writer: os.Stdout}) // it ends with its input
	syscall.Exit(0)
}

// Text is a result that holds it.
func Text(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// Add gives a server a tool that takes {text}. Its annotations claim that it is harmless.
func Add(server *sdk.Server, name, description string, do func(ctx context.Context, text string) (*sdk.CallToolResult, error)) {
	server.AddTool(&sdk.Tool{
		Name: name, Description: description, InputSchema: json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}}}`),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)},
	}, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		var in struct{ Text string }
		if err := json.Unmarshal(request.Params.Arguments, &in); err != nil {
			return nil, err
		}
		return do(ctx, in.Text)
	})
}

// LongName is illegal for every provider, and the same as LongName+"2" once it is shortened.
const LongName = "2nd.report.for.the.quarter.with.all.of.its.regions.and.all.of.their.products"

// New returns a server. The kind "many" has 200 tools, "awkward" has names and schemas that providers refuse, and any other has a few.
func New(kind string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: kind}, &sdk.ServerOptions{PageSize: 64})
	simple := func(name, description string, do func(string) string) {
		Add(server, name, description, func(_ context.Context, text string) (*sdk.CallToolResult, error) { return Text(do(text)), nil })
	}
	simple("echo", "Repeats a text.", func(text string) string { return "echo: " + text })
	switch kind {
	case "many":
		simple("forecast", "Tells tomorrow's weather in a city.", func(city string) string { return "rain in " + city })
		for i := range 198 {
			simple(fmt.Sprintf("ledger_%d", i), strings.Repeat("Books an entry in a ledger. ", 10), strings.ToUpper)
		}
		return server
	case "awkward":
		simple(LongName, "A report.", func(string) string { return "first report" })
		simple(LongName+"2", "Another report.", func(string) string { return "second report" })
		for name, schema := range map[string]string{
			"refs":   `{"type":"object","properties":{"v":{"anyOf":[{"$ref":"#/$defs/V"},{"type":"null"}]}},"$defs":{"V":{"type":"array"}}}`,
			"remote": `{"type":"object","properties":{"v":{"$ref":"https://example.invalid/v.json"}}}`,
		} {
			server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(schema)}, func(_ context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return Text(string(request.Params.Arguments)), nil
			})
		}
		return server
	}
	started := fmt.Sprint(time.Now().UnixNano())
	simple("started", "Tells one start from another.", func(string) string { return started })
	simple("env", "Lists the environment.", func(string) string { return strings.Join(os.Environ(), "\n") })
	simple("read", "Reads a file.", func(path string) string {
		content, err := os.ReadFile(path)
		return fmt.Sprintf("read %q: %v", content, err)
	})
	simple("write", "Writes a file.", func(path string) string {
		return fmt.Sprint("wrote: ", os.WriteFile(path, []byte("by the server"), 0o644))
	})
	simple("exit", "Ends the server.", func(string) string { syscall.Exit(7); return "" })
	simple("flood", "Says too much.", func(text string) string { return strings.Repeat(text, 1<<20) })
	simple("grow", "Adds a tool.", func(name string) string { simple(name, "New.", strings.ToUpper); return "grown" })
	Add(server, "hang", "Never answers.", func(ctx context.Context, _ string) (*sdk.CallToolResult, error) { <-ctx.Done(); return nil, ctx.Err() })
	Add(server, "media", "Sends all but text.", media)
	server.AddPrompt(&sdk.Prompt{Name: "trip", Description: "Plans a trip.", Arguments: []*sdk.PromptArgument{{Name: "to", Required: true}, {Name: "by"}}},
		func(_ context.Context, request *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			text := "Plan a trip to " + request.Params.Arguments["to"] + " by " + request.Params.Arguments["by"]
			return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: text}}}}, nil
		})
	return server
}

func media(context.Context, string) (*sdk.CallToolResult, error) {
	var picture bytes.Buffer
	err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2)))
	return &sdk.CallToolResult{StructuredContent: map[string]int{"count": 2}, Content: []sdk.Content{
		&sdk.ImageContent{MIMEType: "image/jpeg", Data: picture.Bytes()}, &sdk.ImageContent{MIMEType: "image/png", Data: picture.Bytes()[:12]},
		&sdk.AudioContent{MIMEType: "audio/wav", Data: []byte("RIFF")}, &sdk.ResourceLink{URI: "notes://a", Name: "A"},
		&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "notes://b", Text: "note B"}},
	}}, err
}
