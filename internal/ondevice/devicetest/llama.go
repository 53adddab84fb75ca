package devicetest

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

const llamaServer = "llama-server"

// InstallLlama returns a folder for PATH in which llama-server is this test binary. Its TestMain must call Main.
func InstallLlama(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(dir, llamaServer))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Report is what the stand-in for llama-server replies, as JSON text: how it was started.
type Report struct {
	PID       int
	Args, Env []string
	Host      string
}

// Main plays llama-server and exits, if the process was started by that name. It
// refuses unknown flags and wrong keys, and is loading at first. It cannot load a
// model named "unloadable", dies at the word "crash", and never ends a reply to "hang".
func Main() {
	if filepath.Base(os.Args[0]) != llamaServer {
		return
	}
	flags := flag.NewFlagSet(llamaServer, flag.ExitOnError)
	model, host, port, help := flags.String("model", "", ""), flags.String("host", "", ""), flags.String("port", "", ""), flags.Bool("help", false, "")
	flags.Int("ctx-size", 0, "")
	flags.Int("parallel", 0, "")
	flags.String("gpu-layers", "", "")
	for _, name := range []string{"jinja", "no-webui", "no-slots", "offline"} {
		flags.Bool(name, false, "")
	}
	_ = flags.Parse(os.Args[1:])
	if *help {
		fmt.Println("--gpu-layers N  an exact number,\n'auto', or 'all'")
		syscall.Exit(0)
	}
	network, address := "unix", *host
	if !strings.HasSuffix(address, ".sock") {
		network, address = "tcp", net.JoinHostPort(*host, *port)
	}
	listener, err := net.Listen(network, address)
	if err != nil || strings.Contains(*model, "unloadable") {
		die(fmt.Sprint("error loading model: unknown architecture ", err))
	}
	var asked atomic.Int32
	die(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case asked.Add(1) == 1:
			http.Error(w, `{"error":{"message":"Loading model","type":"unavailable_error","code":503}}`, http.StatusServiceUnavailable)
		case r.URL.Path == "/health":
		case r.Header.Get("Authorization") != "Bearer "+os.Getenv("LLAMA_API_KEY"):
			http.Error(w, `{"error":{"message":"Invalid API Key","type":"authentication_error","code":401}}`, http.StatusUnauthorized)
		default:
			reply(w, r, Report{os.Getpid(), os.Args[1:], os.Environ(), address})
		}
	})).Error())
}

func die(words string) {
	fmt.Fprintln(os.Stderr, words)
	syscall.Exit(1)
}

func reply(w http.ResponseWriter, r *http.Request, report Report) {
	body, _ := io.ReadAll(r.Body)
	says := func(word string) bool { return strings.HasSuffix(string(body), word+`"}]}`) }
	if says("crash") {
		die("GGML_ASSERT failed, with the key " + os.Getenv("LLAMA_API_KEY"))
	}
	text, _ := json.Marshal(report)
	quoted, _ := json.Marshal(string(text) + "\n")
	fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%s}}]}\n\n", quoted)
	if _ = http.NewResponseController(w).Flush(); says("hang") {
		select {}
	}
	fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
}
