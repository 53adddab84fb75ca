package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

// orders is a page with a menu, a form and a table with that many rows.
func orders(rows int) string {
	var page strings.Builder
	page.WriteString(`<!doctype html><title>Orders</title><nav><ul><li><a href=/>Home</a><li><a href=/help>Help</a></ul></nav><main><h1>Orders</h1>
		<p>These are the <b>open</b> orders.<form><label>Customer <input></label><button>Search</button></form><table><tr><th>Order<th>Customer<th>Total<th>`)
	for i := range rows {
		fmt.Fprintf(&page, `<tr><td><a href=/orders/%d>Order %[1]d</a><td>Customer %d<td>%d.50<td><button>Cancel</button>`, i, i*7, i*3)
	}
	return page.String() + "</table></main>"
}

// BenchmarkFirstSnapshot times the first call, which starts the browser, opens a page and reads it. With PLAYWRIGHT_MCP
// naming that server's program, it does the same there with the same browser, once the server has started.
func BenchmarkFirstSnapshot(b *testing.B) {
	for _, rows := range []int{5, 2000} {
		content := pages{"/": orders(rows)}
		b.Run(fmt.Sprintf("%d rows/Ambit", rows), func(b *testing.B) {
			f := newFixture(b, content, "AMBIT_CHROME="+os.Getenv("AMBIT_CHROME"))
			for b.Loop() {
				result := f.open("/", `link "Order 4"`)
				b.StopTimer()
				b.ReportMetric(float64(len(result.Text)), "B/result")
				b.ReportMetric(float64(len(f.chrome.current().told)), "B/snapshot")
				f.do(args{"action": "close"})
				b.StartTimer()
			}
		})
		b.Run(fmt.Sprintf("%d rows/Playwright", rows), func(b *testing.B) {
			if os.Getenv("PLAYWRIGHT_MCP") == "" {
				b.Skip("PLAYWRIGHT_MCP is not set")
			}
			f := newFixture(b, content, "AMBIT_CHROME="+os.Getenv("AMBIT_CHROME"))
			program, _ := find(f.config.Environ)
			for b.Loop() {
				playwrightSnapshot(b, program, f.local)
			}
		})
	}
}

func playwrightSnapshot(b *testing.B, program, url string) {
	b.StopTimer()
	defer b.StartTimer()
	server := exec.CommandContext(b.Context(), os.Getenv("PLAYWRIGHT_MCP"), "--headless", "--isolated", "--no-sandbox", "--executable-path", program)
	server.Dir = testenv.Dir(b, nil)
	input, _ := server.StdinPipe() // these fail only after Start
	output, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		b.Fatal(err)
	}
	defer func() { _ = server.Wait() }()
	defer input.Close()
	answers := json.NewDecoder(output)
	call := func(id int, method string, parameters args) (text string) {
		_ = json.NewEncoder(input).Encode(args{"jsonrpc": "2.0", "id": id, "method": method, "params": parameters})
		var answer struct {
			ID     int
			Result struct{ Content []struct{ Text string } }
		}
		for answer.ID != id {
			if err := answers.Decode(&answer); err != nil {
				b.Fatal(err)
			}
		}
		for _, part := range answer.Result.Content {
			text += part.Text
		}
		return text
	}
	call(1, "initialize", args{"protocolVersion": "2025-06-18", "capabilities": args{}, "clientInfo": args{"name": "bench", "version": "1"}})
	b.StartTimer()
	result := call(2, "tools/call", args{"name": "browser_navigate", "arguments": args{"url": url}})
	b.StopTimer()
	// That call leaves its snapshot in a file, which a model would need a further call to read.
	snapshot := result
	if files, _ := filepath.Glob(filepath.Join(server.Dir, ".playwright-mcp/*.yml")); len(files) > 0 {
		saved, _ := os.ReadFile(files[0])
		snapshot = string(saved)
	}
	if !strings.Contains(snapshot, `link "Order 4"`) {
		b.Fatalf("no snapshot: %.500s", result)
	}
	b.ReportMetric(float64(len(snapshot)), "B/snapshot")
}
