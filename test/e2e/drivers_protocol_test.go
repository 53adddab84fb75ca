//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/testenv"
)

func encode(value args) string {
	encoded, _ := json.Marshal(value) // it holds only plain data
	return string(encoded)
}

// apiDriver is a client of `ambit serve`.
type apiDriver struct {
	s *scene
	// server is nil while Ambit is not running.
	server *workbench
	// path is that of the conversation, once there is one.
	path string
}

func (d *apiDriver) start() {
	if d.server != nil {
		return
	}
	var link string
	d.s.launch(func() *os.Process {
		d.server, link = d.s.startWorkbench("serve")
		return d.server.process.Process
	})
	d.server.signIn(link)
}

func (d *apiDriver) send(m message) string {
	d.start()
	if d.path == "" {
		created := args{"workspace": d.s.dir}
		if m.mode != "" {
			created["settings"] = args{"mode": m.mode}
		}
		d.path = "/conversations/" + d.server.call("POST /conversations", encode(created)).Get("id").Str
	}
	attachments := []args{}
	for _, name := range m.attach {
		attachments = append(attachments, args{"path": name})
	}
	return d.await("POST "+d.path+"/messages", encode(args{"text": m.text, "attachments": attachments}))
}

// steer sends a message that joins the run under way.
func (d *apiDriver) steer(text string) {
	d.server.call("POST "+d.path+"/messages", encode(args{"text": text}))
}

func (d *apiDriver) carryOn() string {
	d.start()
	d.path = "/conversations/" + d.s.conversation()
	return d.await("POST "+d.path+"/retry", "")
}

// await makes a request that starts a run, and answers questions until that has ended.
func (d *apiDriver) await(route, body string) string {
	lines := bufio.NewReader(d.server.send("GET /events", ""))
	if refusal := d.server.call(route, body); refusal.Raw != "" {
		return refusal.Raw
	}
	var (
		shown    strings.Builder
		began    bool
		answered string
	)
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			_ = d.server.process.Wait() // it was killed
			d.server = nil
			return shown.String()
		}
		shown.WriteString(line)
		data := gjson.Parse(strings.TrimPrefix(line, "data: ")).Get("data")
		state, question := data.Get("state").Str, data.Get("question")
		began = began || state == "running"
		if began && state == "idle" {
			return shown.String()
		}
		if call := question.Get("calls.0").Str; state == "waiting" && call != answered {
			answered = call
			d.server.call("POST "+d.path+"/answers", encode(args{"call": call, "hash": question.Get("hash").Str, "choice": d.s.choice()}))
		}
	}
}

// choice is scene.answer as the protocols spell it.
func (s *scene) choice() string {
	if s.answer() {
		return "yes"
	}
	return "no"
}

func (d *apiDriver) stop() { d.server.call("POST "+d.path+"/stop", "") }

func (d *apiDriver) undo() {
	query := "?workspace=" + url.QueryEscape(d.s.dir)
	run := d.server.call("GET /changes"+query, "").Get("items.0.id").Str
	d.server.call("POST /changes/"+run+"/undo"+query, "{}")
}

// editorDriver is an editor that speaks to `ambit acp`.
type editorDriver struct {
	s *scene
	// agent is nil while Ambit is not running.
	agent   *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	session string
	// picks are the options with which it answers its first questions.
	picks []string
}

func (d *editorDriver) pick() (option string) {
	if len(d.picks) == 0 {
		return d.s.choice()
	}
	option, d.picks = d.picks[0], d.picks[1:]
	return option
}

// open starts Ambit, and makes or loads a session.
func (d *editorDriver) open(method, session string) {
	d.agent = d.s.command("acp")
	in, inErr := d.agent.StdinPipe()
	out, outErr := d.agent.StdoutPipe()
	d.s.launch(func() *os.Process {
		d.s.must(errors.Join(inErr, outErr, d.agent.Start()))
		return d.agent.Process
	})
	d.in, d.out, d.session = in, bufio.NewReader(out), session
	d.s.Cleanup(d.close)
	d.request("initialize", args{"protocolVersion": 1})
	if _, result := d.request(method, args{"cwd": d.s.dir, "mcpServers": []args{}, "sessionId": session}); session == "" {
		d.session = result.Get("sessionId").Str
	}
}

func (d *editorDriver) close() {
	if d.agent != nil {
		_ = d.in.Close()
		_ = d.agent.Wait() // it may have been killed
		d.agent = nil
	}
}

func (d *editorDriver) write(fields args) {
	fields["jsonrpc"] = "2.0"
	_, _ = io.WriteString(d.in, encode(fields)+"\n") // reading notices an agent that has gone
}

// request answers questions until its response comes.
func (d *editorDriver) request(method string, params args) (shown string, result gjson.Result) {
	d.write(args{"id": method, "method": method, "params": params})
	for {
		line, err := d.out.ReadString('\n')
		if err != nil {
			d.close()
			return shown, result
		}
		shown += line
		switch received := gjson.Parse(line); received.Get("method").Str {
		case "session/request_permission":
			d.write(args{"id": received.Get("id").Value(), "result": args{"outcome": args{"outcome": "selected", "optionId": d.pick()}}})
		case "":
			return shown, received.Get("result")
		}
	}
}

func (d *editorDriver) send(m message) string {
	if d.agent == nil {
		d.open("session/new", "")
	}
	if m.mode != "" {
		d.request("session/set_mode", args{"sessionId": d.session, "modeId": m.mode})
	}
	blocks := []args{{"type": "text", "text": m.text}}
	for _, name := range m.attach {
		file := url.URL{Scheme: "file", Path: filepath.Join(d.s.dir, name)}
		blocks = append(blocks, args{"type": "resource", "resource": args{"uri": file.String(), "blob": []byte(testenv.Read(d.s, d.s.dir, name))}})
	}
	shown, _ := d.request("session/prompt", args{"sessionId": d.session, "prompt": blocks})
	return shown
}

// carryOn loads the session in a new process. The protocol has no run without a message.
func (d *editorDriver) carryOn() string {
	d.close()
	d.open("session/load", d.s.conversation())
	return d.send(message{text: "Carry on."})
}

func (d *editorDriver) stop() {
	d.write(args{"method": "session/cancel", "params": args{"sessionId": d.session}})
}

func (d *editorDriver) undo() { d.s.elsewhere("undo") }
