package browser

import (
	"bytes"
	"context"
	"errors"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/proc/sandbox"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

const form = `<!doctype html><title>Shop</title>
<nav aria-label=Top><a href=/next>Next <b>page</b></a></nav>
<h1>가게</h1><p>Hello,<code style="display:inline-block"><b>wor</b>ld</code></p><p hidden>hidden</p><p style="visibility:hidden">unseen</p>
<details><summary>More</summary>folded</details>
<table><tr><th>Item<th>Price<tr><td>Tea<td>3</table>
<form onsubmit="out.textContent = 'sent ' + new URLSearchParams(new FormData(this)); return false">
<label>Name <input name=n value=old></label><input type=password name=p aria-label=Secret value=hunter2 disabled>
<label><input type=checkbox name=c style="position:absolute;opacity:0;width:0;height:0;margin:0"> Gift</label>
<select name=s aria-label=Size><option>Small<option value=l>Large</select><input type=date name=d aria-label=Day><button>Buy</button></form>
<div id=host></div><p id=out></p><button disabled>Off</button>
<div style="position:relative"><button>Under</button><div id=veil style="position:absolute;inset:0"></div></div>
<div style="cursor:pointer;margin-top:2000px" onmouseenter="out.textContent = 'hovered'">Far</div>
<script>host.attachShadow({mode: 'open'}).innerHTML = '<button onclick="this.remove()">Shadow</button>'
onkeydown = e => { if (e.ctrlKey) out.textContent = 'key ' + e.code }</script>`

func TestAPageIsReadAndUsedThroughRefs(t *testing.T) {
	f := newFixture(t, pages{"/": form, "/next": `<p id=p></p><script>fetch('/data').then(r => r.text()).then(t => p.textContent = t)</script>`, "/data": "fetched"})
	result := f.open("/", `Title: Shop`, `navigation "Top"`+"\n"+` link "Next page" [e1] /next`, `heading "가게" (h1)`, "\nHello, world\n", "| Tea | 3 |", `→ old`, "options: Small | Large")
	f.lacks("hidden", "unseen", "folded", "hunter2")
	if result.Outside || result.Links != nil {
		t.Errorf("a local page gave %+v", result)
	}
	refs := f.refs()
	f.click(refs["Gift"], "Changed:", "(checked)")
	f.do(args{"action": "select", "ref": refs["Size"], "text": "Huge"}, "It has: Small | Large")
	f.do(args{"action": "select", "ref": refs["Size"], "text": "Large"}, "→ Large")
	f.do(args{"action": "type", "ref": refs["Day"], "text": "2027-01-04"})
	f.do(args{"action": "type", "ref": refs["Name"], "text": "김 A", "key": "Enter"}, "sent n=%EA%B9%80+A&c=on&s=l&d=2027-01-04")
	f.do(args{"action": "type", "ref": refs["Name"], "key": "Enter"}, "sent n=&c")
	f.do(args{"action": "type", "ref": refs["Buy"], "text": "x"}, "takes no text")
	f.do(args{"action": "key", "key": "Control+k"}, "key KeyK")
	f.click(refs["More"], "folded")
	f.click(refs["Off"], "is disabled")
	f.click(refs["Under"], "covered by <div#veil>")
	f.click(refs["Shadow"], `-button "Shadow"`)
	f.click(refs["Shadow"], "has no element")
	f.do(args{"action": "hover", "ref": refs["Far"]}, "+hovered")
	f.click(refs["Next page"])
	f.eventually("fetched")
	f.click(refs["Buy"], "has no element")
	f.do(args{"action": "back"})
	f.eventually("Title: Shop")
}

func TestConsoleErrorsAndFailedRequestsComeWithTheNextResultOnce(t *testing.T) {
	f := newFixture(t, pages{"/": `<img src=/missing.png alt=Logo><script>console.log('hi', {a: 1}); console.error('%cb%s 5%', 'color: red', 'ad', 7)
		fetch('http://localhost:1234/api').catch(() => {}); null.x</script>`})
	f.open("/", `img "Logo" (broken)`, "error: bad 5% 7", "uncaught: TypeError", "/missing.png: status 404", "1234/api: net::ERR_CONNECTION_REFUSED")
	f.lacks("log: hi")
	f.do(args{"action": "snapshot"})
	f.lacks("bad")
	f.do(args{"action": "console"}, "log: hi {a: 1}", "error: bad")
	f.do(args{"action": "open", "url": "localhost:1234"}, "nothing listens")
}

func TestDialogsTabsFramesDownloadsAndFileChoosers(t *testing.T) {
	f := newFixture(t, pages{
		"/": `<button onclick="out.textContent = 'said ' + confirm('Sure?')">Ask</button><button onclick="out.textContent = prompt('Who?')">Who</button>
			<a href=/tab target=_blank>Tab</a><a href=/tab download>Save</a><input type=file aria-label=Upload><p id=out></p>
			<iframe sandbox=allow-scripts src=/frame style="margin:50px;border:20px solid"></iframe><script>alert('Hello'); onbeforeunload = e => e.preventDefault()</script>`,
		"/tab":   `<h1>Second</h1><button onclick="window.close()">Done</button>`,
		"/frame": `<button onclick="this.textContent = 'Pressed'">Inner</button>`,
	})
	f.open("/", "An alert said: Hello", "\n "+`button "Inner"`)
	refs := f.refs()
	f.click(refs["Inner"], "Pressed")
	f.click(refs["Ask"], "said false", "was cancelled")
	f.do(args{"action": "click", "ref": refs["Ask"], "accept": true}, "said true")
	f.do(args{"action": "click", "ref": refs["Who"], "accept": true, "text": "Ana"}, "Ana")
	f.click(refs["Upload"])
	f.eventually("asked for a file")
	f.click(refs["Save"])
	f.eventually("download, which was refused")
	f.click(refs["Tab"])
	f.eventually("Second")
	f.do(args{"action": "close"}, "A tab has closed", "URL: "+f.local+"/\n")
	f.click(refs["Tab"])
	f.eventually("Second")
	f.click(f.refs()["Done"])
	f.eventually("A tab has closed")
	f.open("/tab", "Second")
	f.do(args{"action": "close"}, "browser is closed")
	f.do(args{"action": "snapshot"}, "no page is open")
}

// eventually takes snapshots until a result, the latest included, holds the text.
func (f *fixture) eventually(text string) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(f.last, text); f.do(args{"action": "snapshot"}) {
		if time.Now().After(deadline) {
			f.Fatalf("%q never came:\n%s", text, f.last)
		}
	}
}

func TestSecretsAreMaskedInTextAndCoveredInScreenshots(t *testing.T) {
	const secret = "correct-horse-battery-staple"
	f := newFixture(t, pages{"/": `<!doctype html><title>` + secret + `</title><body style="margin:0;height:1500px;background:#00f">
		<p style="margin:0;color:red;font-size:40px">correct-horse-<b>battery</b>-staple</p><label>API key <input value=zq81Lmx0PwA7kd92></label>
		<table><tr><td>Password<td>Vq7tz0Lk29mm</table><dl><dt>Client secret<dd>Hn38sKq01xPw77</dl><p>Password<p>Forgot it?
		<pre>-----BEGIN ` + `PRIVATE KEY-----
MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj
-----END PRIVATE KEY-----</pre>
		<script>console.error('` + secret + `')</script>`})
	f.config.Masker.Add(secret)
	f.do(args{"action": "open", "url": f.local, "width": 800}, "error: ", "Forgot it?")
	f.lacks("horse", "zq81", "Vq7", "Hn38", "MIIE")
	f.do(args{"action": "layout"}, "@0,0 ", "40px #ff0000 on #0000ff")
	f.lacks("horse", "zq81", "Vq7", "Hn38", "MIIE")
	result := f.do(args{"action": "screenshot", "full_page": true}, "800x1500", "Black boxes")
	picture, err := png.Decode(bytes.NewReader(result.Images[0].Data))
	if err != nil {
		t.Fatal(err)
	}
	for x := range 800 {
		if red, _, _, _ := picture.At(x, 25).RGBA(); red > 0 {
			t.Fatalf("the secret shows at %d", x)
		}
	}
	if _, _, blue, _ := picture.At(400, 1400).RGBA(); blue != 0xffff {
		t.Error("the page's end is not in the screenshot")
	}
	if saved, err := os.ReadFile(result.ImageFile); err != nil || !bytes.Equal(saved, result.Images[0].Data) {
		t.Errorf("the user's copy differs: %v", err)
	}
}

func TestALargePageIsCutAndKept(t *testing.T) {
	f := newFixture(t, pages{
		"/":     strings.Repeat("<p>Some words that fill a line of this page</p>", 1000) + `<button onclick="this.textContent = 'Pressed'">Last</button>`,
		"/huge": `<body><script>document.body.append('word '.repeat(220000)); document.body.style.contentVisibility = 'hidden'</script><p>end`,
	})
	if result := f.open("/", "kept as /kept/1"); len(result.Text) > maxShown+300 {
		t.Errorf("the result has %d bytes", len(result.Text))
	}
	root, _ := f.config.Kept.Root()
	whole, _ := fs.ReadFile(root.FS(), "1")
	f.last = string(whole)
	f.click(f.refs()["Last"], `+button "Pressed"`)
	f.open("/huge", "too large to read")
}

func TestAHungPageASilentServerAndACrashEndOneCall(t *testing.T) {
	f := newFixture(t, pages{"/": `<button onclick="for (;;);">Hang</button><button onclick="console.log('x'.repeat(34e6))">Flood</button>`})
	patient := f.timeouts
	f.open("/")
	f.timeouts.load = 100 * time.Millisecond
	f.open("/never", "did not answer")
	f.timeouts = patient
	f.open("/", "Hang")
	f.timeouts.answer = 300 * time.Millisecond
	f.click(f.refs()["Hang"], "stopped answering", "browser is closed")
	f.timeouts = patient
	f.open("/", "Hang")
	f.chrome.current().send("Page.crash", nil)
	<-f.chrome.conn.ended.Done()
	f.do(args{"action": "snapshot"}, "has crashed")
	f.open("/", "Hang")
	f.chrome.process.Stop()
	<-f.chrome.conn.ended.Done()
	f.open("/", "Hang")
	f.click(f.refs()["Flood"], "more output than can be read")
}

func TestAPageCannotOpenTabsWithoutEnd(t *testing.T) {
	f := newFixture(t, pages{"/": `<script>for (let i = 0; i < 8; i++) open('/tab')</script>`, "/tab": "Another"})
	f.open("/")
	f.eventually("A new tab was closed")
	if f.chrome.tabCount() != maxTabs {
		t.Errorf("%d tabs are open", f.chrome.tabCount())
	}
}

func TestTheBrowserEndsWhenIdle(t *testing.T) {
	f := newFixture(t, pages{"/": "Hello"})
	f.open("/", "Hello")
	running := f.chrome.process
	f.timeouts.idle = time.Millisecond
	f.do(args{"action": "console"})
	_, _ = running.Wait()
	f.do(args{"action": "snapshot"}, "no page is open")
}

func TestALocalPageReachesAHostOnlyDuringACallThatNamesIt(t *testing.T) {
	f := newFixture(t, pages{
		"/": `<img src="http://cdn.example/logo"><img src="http://denied.example/logo"><a href="http://cdn.example/away">Away</a>
			<button onclick="fetch('http://cdn.example/later', {mode: 'no-cors'}).finally(() => this.textContent = 'Tried')">Send</button>`,
	})
	if result := f.open("/", "Blocked hosts: ", "cdn.example"); result.Outside || f.asked != nil || len(f.requests(".example")) > 0 {
		t.Fatalf("asked %q, got %q, outside: %v", f.asked, f.requests(".example"), result.Outside)
	}
	result := f.do(args{"action": "open", "url": f.local, "hosts": []string{"cdn.example", "denied.example"}}, "Blocked hosts: denied.example.")
	refs := f.refs()
	f.click(refs["Send"])
	f.do(args{"action": "wait", "text": "Tried"})
	f.click(refs["Away"])
	f.eventually("To go there, open http://cdn.example/away")
	if got := f.requests(".example"); !result.Outside || result.Links != nil || !slices.Equal(got, []string{"cdn.example/logo"}) {
		t.Errorf("got %q and %+v", got, result)
	}
}

func TestAnOutsidePageHasItsOwnHostAndNothingElse(t *testing.T) {
	content := pages{
		"/local": `Local`,
		"/": `<a href="http://other.example/a">Other</a><input aria-label=Query><iframe src="LOCAL/stolen"></iframe><img src="/own">
			<p id=out></p><script>fetch('LOCAL/stolen', {mode: 'no-cors'}).catch(() => out.textContent = 'Refused [' + location.hash + ']')</script>`,
		"/moved": "redirect http://www.site.example/",
	}
	// The whole browser has services of its own, which must stay silent too.
	for _, program := range []string{"chromium-headless-shell", "chromium"} {
		t.Run(program, func(t *testing.T) {
			f := newFixture(t, content, "AMBIT_CHROME="+testenv.Program(t, program))
			f.do(args{"action": "open", "url": f.secure + "/local"}, "Local")
			f.do(args{"action": "open", "url": "https://site.example/"}, "ERR_CERT_AUTHORITY_INVALID")
			result := f.do(args{"action": "open", "url": "http://site.example/#PRIVATE"})
			typing, err := f.action(args{"action": "type", "ref": f.refs()["Query"], "text": "tea", "key": "Enter"})
			want := tool.BrowserUse{Host: "site.example", URL: "http://site.example/", Input: `type textbox "Query", then Enter: tea`}
			if err != nil || *typing.Effects.Browser != want {
				t.Fatalf("got %+v, %v", typing, err)
			}
			if !result.Outside || !slices.Equal(result.Links, []string{"http://other.example/a"}) {
				t.Errorf("got %+v", result)
			}
			f.do(args{"action": "wait", "text": "Refused []"})
			if later := f.do(args{"action": "screenshot"}, "1280x720"); !later.Outside || later.Links != nil {
				t.Errorf("a later look gave %+v", later.Links)
			}
			if moved := f.do(args{"action": "open", "url": "http://site.example/moved"}); !slices.Equal(moved.Links, []string{"http://www.site.example/"}) {
				t.Errorf("got %+v", moved)
			}
			if len(f.requests("stolen"))+len(f.requests("www.")) > 0 || len(f.requests("site.example/own")) != 1 || f.asked != nil {
				t.Errorf("asked %q, and the server got %q", f.asked, f.requests(""))
			}
		})
	}
}

func TestTheToolIsListedOnlyWhereItIsAskedForOrWouldWork(t *testing.T) {
	f := newFixture(t, nil)
	asked, working := tool.Cue{Request: "Take a Screenshot"}, []tool.Cue{{Paths: []string{"", "src/App.css"}}, {Request: "see localhost:3000"}}
	if f.applies(tool.Cue{Request: "fix the tests"}) || f.applies(tool.Cue{Paths: []string{"main.go"}}) {
		t.Error("it applies to other work")
	}
	for _, installed := range []bool{true, false} {
		for _, cue := range working {
			if f.applies(cue) != installed || !f.applies(asked) {
				t.Errorf("installed: %v, cue: %+v", installed, cue)
			}
		}
		f.config.Environ = nil
	}
}

func TestCallsThatAreRefusedBeforeAnythingStarts(t *testing.T) {
	f := newFixture(t, nil)
	for wanted, arguments := range map[string]args{
		"has no files":           {"action": "open", "url": "FILE://" + f.dir + "/.env"},
		"must begin with https":  {"action": "open", "url": "view-source:file:///etc/passwd"},
		"printer.lan is not a":   {"action": "open", "url": "http://printer.lan/"},
		"localhost is not a":     {"action": "open", "url": f.local, "hosts": []string{"localhost"}},
		"only for localhost":     {"action": "open", "url": "http://site.example/", "width": 777},
		"open takes no text":     {"action": "open", "url": "http://site.example/", "accept": true, "text": "PRIVATE"},
		"there is no action":     {"action": "evaluate"},
		"either ref, or at":      {"action": "click", "at": []int{1}},
		"there is no key":        {"action": "key", "key": "Control+Banana"},
		"placeholder for a hidd": {"action": "type", "ref": "e1", "text": f.config.Masker.Mask("password=zq81Lmx0PwA7kd92")},
	} {
		f.do(arguments, wanted)
	}
	if route, _ := f.action(args{"action": "open", "url": "http://site.example/#/PRIVATE"}); route.Effects.Send.Content != "#/PRIVATE" {
		t.Errorf("a route is not shown as data: %+v", route.Effects.Send)
	}
	f.config.CheckWeb = func(context.Context) error { return errors.New("the web is off") }
	f.do(args{"action": "open", "url": "http://site.example/"}, "web is off")
	f.config.Sandbox = sandbox.New(sandbox.Config{Want: tool.SandboxOff})
	f.open("/", "needs the full sandbox")
	f.config.Environ = []string{"PATH=" + f.dir}
	f.open("/", "neither Chrome nor Chromium")
	if f.chrome != nil {
		t.Error("a browser was started")
	}
}

func TestTheBrowsersSandboxHasNoneOfTheUsersFiles(t *testing.T) {
	f := newFixture(t, nil)
	installed := testenv.Dir(t, map[string]string{"resource": "own files\n"})
	testenv.Write(t, f.dir, map[string]string{"notes": "PRIVATE"})
	script := []byte("#!/bin/sh\ncat " + installed + "/resource " + f.dir + "/notes\n")
	for dir, wanted := range map[string]string{installed: "own files\ncat:", f.dir: "where commands can change it"} {
		program := filepath.Join(dir, "chrome")
		if err := os.WriteFile(program, script, 0o755); err != nil {
			t.Fatal(err)
		}
		f.config.Environ = []string{"AMBIT_CHROME=" + program}
		f.open("/", wanted)
		f.lacks("PRIVATE")
	}
}
