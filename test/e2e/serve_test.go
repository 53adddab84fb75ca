//go:build unix

package e2e

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

// workbench is a running `ambit serve`, and a browser that is signed in to it.
type workbench struct {
	*user
	process     *exec.Cmd
	client      *http.Client
	base, token string
}

func (u *user) startWorkbench(arguments ...string) (w *workbench, link string) {
	u.Helper()
	w = &workbench{user: u, process: u.command(arguments...), client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	w.process.Env = append(w.process.Env, "AMBIT_DISCOVER=")
	out, err := w.process.StdoutPipe()
	w.check(err)
	w.check(w.process.Start())
	u.Cleanup(func() { _ = w.process.Wait() }) // the test's context has killed it
	link, err = bufio.NewReader(out).ReadString('\n')
	w.check(err)
	w.base, _, _ = strings.Cut(link, "/#")
	return w, link
}

// signedIn starts a workbench with a provider, and signs in by its link.
func (u *user) signedIn() *workbench {
	u.Helper()
	w, link := u.startWorkbench("serve")
	w.signIn(link)
	w.call("PUT /providers/fake", `{"protocol":"chat","model":"test-model","base_url":"`+u.model.URL("chat")+`"}`)
	return w
}

func (w *workbench) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workbench) signIn(link string) {
	w.Helper()
	_, code, _ := strings.Cut(strings.TrimSpace(link), w.base+"/#code=")
	code, _, _ = strings.Cut(code, "&")
	if w.token = w.call("POST /session", `{"code":"`+code+`"}`).Get("token").Str; w.token == "" {
		w.Fatalf("%q does not sign in", link)
	}
}

func (w *workbench) send(route, body string) io.Reader {
	w.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(w.Context(), method, w.base+"/api/v1"+path, strings.NewReader(body))
	w.check(err)
	request.Header = http.Header{"Authorization": {"Bearer " + w.token}, "Content-Type": {"application/json"}}
	response, err := w.client.Do(request)
	w.check(err)
	w.Cleanup(func() { response.Body.Close() })
	return response.Body
}

func (w *workbench) call(route, body string) gjson.Result {
	w.Helper()
	content, err := io.ReadAll(w.send(route, body))
	w.check(err)
	return gjson.ParseBytes(content)
}

// watch returns a function that waits for the next event which holds a text.
func (w *workbench) watch(query string) func(text string) gjson.Result {
	lines := bufio.NewReader(w.send("GET /events"+query, ""))
	return func(text string) gjson.Result {
		w.Helper()
		for {
			line, err := lines.ReadString('\n')
			if w.check(err); strings.Contains(line, text) {
				return gjson.Parse(strings.TrimPrefix(line, "data: "))
			}
		}
	}
}

func (w *workbench) end(signal syscall.Signal) error {
	w.check(w.process.Process.Signal(signal))
	err := w.process.Wait()
	if signal == syscall.SIGKILL {
		// A child that it was just starting has its lock and its port until it execs, and the next Ambit would join that.
		seat := flock.New(filepath.Join(w.home, "locks", "workbench"))
		if err := errors.Join(seat.Lock(), seat.Close()); !errors.Is(err, os.ErrNotExist) { // a small disk is out of the test's view
			w.check(err)
		}
	}
	return err
}

func TestTabOutlastsARestartInMidRun(t *testing.T) {
	t.Parallel()
	for signal, code := range map[syscall.Signal]string{syscall.SIGTERM: "stopped", syscall.SIGINT: "stopped", syscall.SIGKILL: "crashed"} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t, nil, turn{Text: "half", Hang: true}, say("Carried on."))
			w := u.signedIn()
			until := w.watch("")
			id := w.call("POST /conversations", `{"message":{"text":"go"}}`).Get("id").Str
			until(`"delta"`)
			if err := w.end(signal); err != nil && signal != syscall.SIGKILL {
				t.Errorf("it ended with %v", err)
			}
			if again, _ := u.startWorkbench("serve"); again.base != w.base {
				t.Skipf("skipped: another program took the port of %s in between", w.base)
			}
			until = w.watch("?after=0")
			contains(t, until(`"run_finished"`).Raw, `"interrupted"`, code)
			w.call("POST /conversations/"+id+"/retry", "")
			contains(t, until(`"run_finished"`).Raw, "Carried on.")
			u.storedNowhere(w.token)
		})
	}
}

func TestTakenPortSignsEveryoneOut(t *testing.T) {
	u := newUser(t, nil)
	w := u.signedIn()
	w.check(w.end(syscall.SIGTERM))
	squatter, err := net.Listen("tcp", strings.TrimPrefix(w.base, "http://"))
	for tick := time.Tick(10 * time.Millisecond); errors.Is(err, syscall.EADDRINUSE); <-tick { // another test has been given the port
		squatter, err = net.Listen("tcp", strings.TrimPrefix(w.base, "http://"))
	}
	w.check(err)
	defer squatter.Close()
	moved, _ := u.startWorkbench("serve")
	moved.token = w.token
	contains(t, moved.call("GET /state", "").Raw, "unauthorized")
}

func TestSecondAmbitFindsTheFirst(t *testing.T) {
	u := newUser(t, nil)
	w := u.signedIn()
	scratch := testenv.Dir(t, files{"my project/a": ""})
	browser, opened := filepath.Join(scratch, "browser"), filepath.Join(scratch, "opened")
	w.check(syscall.Mkfifo(opened, 0o600))
	// A shell writes the script: while this process held it open, a child of another test could make it busy.
	w.check(exec.Command("sh", "-c", `printf '#!/bin/sh\n{ echo "$1"; env; } >"%s"\n' "$2" >"$1" && chmod +x "$1"`, "sh", browser, opened).Run())
	u.env = append(u.env, "BROWSER="+browser, "SSH_CONNECTION=192.0.2.1 50000 192.0.2.2 2222", "USER=me")
	address := strings.TrimPrefix(w.base, "http://")
	w.signIn(u.ambit(filepath.Join(scratch, "my project")).want(0, "ssh -N -L "+address+":"+address+" -p 2222 me@192.0.2.2", "&workspace=%2F", "%2Fmy%20project\n").stdout)

	u.unset("SSH_CONNECTION")
	printed := u.ambit().want(0, "already running").stdout
	link, environment, _ := strings.Cut(testenv.Read(t, scratch, "opened"), "\n")
	w.signIn(link)
	w.signIn(printed)
	lacks(t, environment, dummyKey)
	u.ambit("serve", "--listen", "127.0.0.1:1").want(1, "already running at "+w.base)
}

func TestWrongWaysToServeAreRefused(t *testing.T) {
	u := newUser(t, nil)
	u.ambit("udno").want(2, "Did you mean `ambit undo`")
	u.ambit("fix the tests").want(2, "ambit run")
	u.ambit("./missing").want(2, "missing")
	u.ambit("serve", "--listen", "192.0.2.1:7070").want(2, "--tls-cert", "--proxy")
	u.ambit("serve", "--listen", "127.0.0.1").want(2, "127.0.0.1:7070")
	u.ambit("serve", "--tls-cert", "none.pem", "--tls-key", "none.pem").want(2, "none.pem")
	u.env = append(u.env, "AMBIT_TOKEN=short")
	u.ambit("serve", "--proxy", "https://ambit.example").want(2, "at least 16")
}

func TestServingWithTLS(t *testing.T) {
	u := newUser(t, nil)
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, u.dir, files{
		"cert": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})),
		"key":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	u.env = append(u.env, "AMBIT_TOKEN=dummy-token")
	w, link := u.startWorkbench("serve", "--listen", "127.0.0.1:0", "--tls-cert", "cert", "--tls-key", "key")
	contains(t, link, "https://example.com:") // the certificate's first name
	w.base, w.token, w.client = strings.Replace(w.base, "example.com", "127.0.0.1", 1), "dummy-token", donor.Client()
	contains(t, w.call("GET /conversations", "").Raw, `"items":[]`)
}

func TestVaultIsUnlockedThroughTheAPI(t *testing.T) {
	u := newUser(t, nil, say("Hello."))
	u.unset("AMBIT_API_KEY")
	u.model.RequireKey(dummyKey)
	u.env = append(u.env, "AMBIT_PASSPHRASE=open sesame")
	u.pipe(dummyKey, "provider", "add", "work", "--protocol", "chat", "--base-url", u.model.URL("chat"), "--model", modeltest.Model).want(0)
	u.unset("AMBIT_PASSPHRASE")
	w, link := u.startWorkbench("serve")
	w.signIn(link)
	until := w.watch("")
	contains(t, w.call("GET /state", "").Raw, `"locked"`)
	contains(t, w.call("POST /conversations", `{"message":{"text":"hi"}}`).Raw, "vault_locked")
	contains(t, w.call("POST /vault/unlock", `{"passphrase":"wrong"}`).Raw, "wrong_passphrase")
	contains(t, w.call("POST /vault/unlock", `{"passphrase":"open sesame"}`).Raw, `"ready"`)
	w.call("POST /conversations", `{"message":{"text":"hi"}}`)
	contains(t, until(`"run_finished"`).Raw, "Hello.")
	u.storedNowhere(dummyKey)
	u.storedNowhere("open sesame")
}

func TestRunOfAnotherProcessIsWatchedAndThenContinued(t *testing.T) {
	proceed := make(chan struct{})
	u := newUser(t, nil, turn{Do: func(request) turn { <-proceed; return say("From the terminal.") }}, say("From the browser."))
	w := u.signedIn()
	until := w.watch("")
	terminal := u.command(u.runArgs("--mode", "plan", "look")...)
	w.check(terminal.Start())
	conversation := "/conversations/" + until(`"elsewhere"`).Get("conversation").Str
	for route, body := range map[string]string{"POST " + conversation + "/messages": `{"text":"hi"}`, "POST " + conversation + "/stop": "", "DELETE " + conversation: ""} {
		contains(t, w.call(route, body).Raw, "open_elsewhere")
	}
	close(proceed)
	contains(t, until(`"run_finished"`).Raw, "From the terminal.")
	w.check(terminal.Wait())
	w.call("POST "+conversation+"/messages", `{"text":"more"}`)
	contains(t, until(`"run_started"`).Raw, `"mode":"plan"`, `"provider":"responses"`)
	contains(t, until(`"run_finished"`).Raw, "From the browser.")
}

func TestAnInstalledAmbitServesItsAppUntilItsInputEnds(t *testing.T) {
	u := newUser(t, nil)
	server := u.command("serve", "--end-with-stdin")
	input, inErr := server.StdinPipe()
	output, outErr := server.StdoutPipe()
	w := &workbench{user: u}
	w.check(errors.Join(inErr, outErr, server.Start()))
	link, err := bufio.NewReader(output).ReadString('\n')
	w.check(err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, strings.TrimSpace(link), nil)
	w.check(err)
	response, err := http.DefaultClient.Do(request)
	w.check(err)
	page, err := io.ReadAll(response.Body)
	w.check(errors.Join(err, response.Body.Close()))
	if os.Getenv("AMBIT_BIN") != "" { // a plain go build may lack the app
		contains(t, string(page), `<script type="module" crossorigin src="/assets/`)
	}
	w.check(errors.Join(input.Close(), server.Wait()))
}
