//go:build npm

package mcp

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

type object = map[string]any

// machine is where the built binary runs.
type machine struct {
	*testing.T
	dir string
	env []string
}

func newMachine(t *testing.T, files map[string]string) machine {
	return machine{t, testenv.Repo(t, files), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + testenv.Dir(t, nil), "AMBIT_HOME=" + testenv.Dir(t, nil)}}
}

func (m machine) ambit(arguments ...string) string {
	m.Helper()
	command := exec.CommandContext(m.Context(), "ambit", arguments...)
	command.Dir, command.Env = m.dir, m.env
	output, err := command.CombinedOutput()
	if err != nil {
		m.Fatalf("ambit %v: %v\n%s", arguments, err, output)
	}
	return string(output)
}

// run has a model make calls of the server "s", and returns the request that holds their results.
func (m machine) run(prompt string, calls ...modeltest.Call) modeltest.Request {
	m.Helper()
	model := modeltest.New(m)
	arguments := []string{"run", "--trust", "--provider", "anthropic", "--base-url", model.URL("anthropic"), "--model", modeltest.Model}
	for _, call := range calls {
		arguments = append(arguments, "--allow", "mcp:s/"+call.Name)
		model.Add(modeltest.Turn{Do: func(request modeltest.Request) modeltest.Turn {
			call.Name = "mcp__s__" + call.Name
			if slices.Contains(request.Tools, "call_tool") {
				call = modeltest.Call{Name: "call_tool", Args: object{"name": call.Name, "arguments": call.Args}}
			}
			return modeltest.Turn{Calls: []modeltest.Call{call}}
		}})
	}
	model.Add(modeltest.Turn{Text: "Done."})
	m.env = append(m.env, "AMBIT_API_KEY=dummy-key-0123456789")
	m.ambit(append(arguments, prompt)...)
	requests := model.Requests()
	return requests[len(requests)-1]
}

func (m machine) has(text string, wanted ...string) {
	m.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			m.Errorf("missing %q in: %.3000s", want, text)
		}
	}
}

func installed(t *testing.T, name string) string {
	path, err := filepath.Abs("node_modules/.bin/mcp-server-" + name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// overHTTP starts server-everything, which takes its port from the environment, and returns its address.
func overHTTP(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := listener.Addr().(*net.TCPAddr).Port
	listener.Close()
	server := exec.CommandContext(t.Context(), installed(t, "everything"), "streamableHttp")
	server.Env = append(os.Environ(), fmt.Sprint("PORT=", port))
	printed, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the test's context has killed it
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if strings.Contains(lines.Text(), "listening") {
			return fmt.Sprintf("http://127.0.0.1:%d/mcp", port)
		}
	}
	t.Fatal("the server did not start")
	return ""
}

func TestServerEverything(t *testing.T) {
	for transport, start := range map[string]func(*testing.T) string{"stdio": func(t *testing.T) string { return installed(t, "everything") }, "HTTP": overHTTP} {
		t.Run(transport, func(t *testing.T) {
			m := newMachine(t, nil)
			m.has(m.ambit("mcp", "add", "s", start(t)), "get-sum", "/s:args-prompt city=")
			last := m.run("/s:args-prompt Oslo",
				modeltest.Call{Name: "echo", Args: object{"message": "안녕"}},
				modeltest.Call{Name: "get-sum", Args: object{"a": 2, "b": 40}},
				modeltest.Call{Name: "get-tiny-image", Args: object{}},
				modeltest.Call{Name: "get-structured-content", Args: object{"location": "Chicago"}},
				modeltest.Call{Name: "get-resource-reference", Args: object{}},
				modeltest.Call{Name: "get-sum", Args: object{"a": "two"}})
			m.has(fmt.Sprint(last.UserTexts), "weather in Oslo")
			m.has(fmt.Sprint(last.Results), "Echo: 안녕", "is 42", "temperature", "[resource demo://", "Invalid")
			if last.Images != 1 {
				t.Errorf("%d images", last.Images)
			}
		})
	}
}

func TestServerFilesystem(t *testing.T) {
	m := newMachine(t, map[string]string{
		"notes.txt": "buy milk", ".mcp.json": fmt.Sprintf(`{"mcpServers":{"s":{"command":"node","args":[%q,"."]}}}`, installed(t, "filesystem")),
	})
	testenv.Write(t, m.dir, map[string]string{".env": "WORD=swordfish"})
	m.ambit("trust")
	m.ambit("mcp", "trust", "s", regexp.MustCompile("[0-9a-f]{32}").FindString(m.ambit("mcp", "list")))
	m.has(m.ambit("mcp", "test", "s"), "read_text_file", "can change files in the workspace. Undo covers that")
	results := fmt.Sprint(m.run("go",
		modeltest.Call{Name: "read_text_file", Args: object{"path": "notes.txt"}},
		modeltest.Call{Name: "write_file", Args: object{"path": "new.txt", "content": "written"}},
		modeltest.Call{Name: "list_directory", Args: object{"path": "."}},
		modeltest.Call{Name: "read_text_file", Args: object{"path": ".env"}}).Results)
	m.has(results, "buy milk", "[FILE] new.txt")
	m.has(testenv.Read(t, m.dir, "new.txt"), "written")
	if !strings.Contains(m.ambit("doctor"), "ok  Sandbox full") {
		testenv.Missing(t, "the full sandbox")
	} else if strings.Contains(results, "swordfish") {
		t.Error("the server read .env")
	}
}
