//go:build linux

package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

const token = "a-token-for-the-tests"

func (s *screen) turnOnNotifications() {
	var record struct{ URL string }
	s.must(json.Unmarshal([]byte(testenv.Read(s, s.home, ".local/share/ambit/workbench.json")), &record))
	request, err := http.NewRequestWithContext(s.Context(), http.MethodPatch, record.URL+"/api/v1/settings", strings.NewReader(`{"notifications":true}`))
	s.must(err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	s.must(response.Body.Close())
}

func (s *screen) pickDesktopFolder() {
	const dialog = "^Open a folder$"
	s.until("the folder dialog", func() bool {
		s.press("^Ambit$", "ctrl+o")
		return soon(2*time.Second, func() bool { return len(s.windows(dialog)) > 0 })
	})
	s.until("the dialog to close", func() bool { return !s.press(dialog, "alt+d", "alt+o") })
}

func TestOnlyTheWorkbenchIsHeardAndOnlyWebLinksOpen(t *testing.T) {
	site, _ := url.Parse("http://127.0.0.1:7070/#code=x")
	for address, want := range map[string]bool{"http://127.0.0.1:7070/c/1": true, "http://127.0.0.1:70701": false, "http://127.0.0.1:7070@example.com": false, "about:blank": false, "": false} {
		if sameOrigin(site, address) != want || sameOrigin(nil, address) {
			t.Errorf("%q is not judged %v", address, want)
		}
	}
	for address, want := range map[string]bool{"HTTPS://example.com/a b": true, "mailto:a@example.com": true, "file:///etc/passwd": false, "--help": false, "ssh://host": false} {
		if _, err := outsideLink(address); (err == nil) != want {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestTheWindowPicksAFolderNotifiesOpensLinksAndTakesItsServerAlong(t *testing.T) {
	s := newScreen(t)
	ambit, window := testenv.Program(t, "ambit"), testenv.Program(t, "ambit-desktop")
	const link, message = "https://example.com/guide", "Mend <b>a.txt</b>"
	repo := testenv.Repo(t, map[string]string{"a.txt": "old\n"})
	s.must(os.Symlink(repo, filepath.Join(s.home, "Desktop"))) // a key leads there; a typed path would race with its completion
	var heard atomic.Bool
	answer, release := context.WithCancel(t.Context())
	defer release()
	model := modeltest.New(t, slices.Repeat([]modeltest.Turn{{Do: func(request modeltest.Request) modeltest.Turn {
		if body := string(request.Body); !strings.Contains(body, repo) || !strings.Contains(body, "Mend") {
			return modeltest.Turn{Text: "Not yet."}
		}
		heard.Store(true)
		<-answer.Done()
		return modeltest.Turn{
			Text:  "[" + strings.Repeat("The guide explains it. ", 30) + "](" + link + ")",
			Calls: []modeltest.Call{{Name: "edit_file", Args: `{"path":"a.txt","edits":[{"old":"old","new":"new"}]}`}},
		}
	}}}, 50)...)
	s.must(s.command(ambit, "provider", "add", "test", "--protocol", "chat", "--base-url", model.URL("chat"), "--model", modeltest.Model, "--no-key").Run())
	s.must(s.command(ambit, "trust", repo, "--approve", "ask").Run())

	s.env = append(s.env, "AMBIT_TOKEN="+token)
	first := s.command(window)
	s.start(first)
	// Keys that come before the page is ready for them are lost, so the whole of this may have to be repeated.
	s.until("a message from the folder that was picked", func() bool {
		s.pickDesktopFolder()
		s.turnOnNotifications()
		s.press("^Ambit$", "ctrl+a")
		s.xdotool("type", "--", message)
		s.press("^Ambit$", "Return")
		return soon(10*time.Second, heard.Load)
	})

	// A second start leaves the conversation for a new one, in the same window.
	s.must(s.command(window, repo).Run())
	release()
	s.until("the notification", func() bool { return len(s.notices) > 0 })
	if body := <-s.notices; body != "Mend &lt;b&gt;a.txt&lt;/b&gt;" || len(s.windows("^Ambit$")) != 1 {
		t.Errorf("the notification says %q, with the windows %v", body, s.windows("^Ambit$"))
	}
	clicks := 0
	s.until("the notification to lead to the link, and that to open", func() bool {
		s.must(s.bus.Emit(noticePath, noticeService+".ActionInvoked", uint32(1), "default"))
		clicks++ // in one place they would be a double click, which the workbench ignores
		s.xdotool("mousemove", strconv.Itoa(600+clicks%2*100), "194", "click", "1")
		opened, _ := os.ReadFile(filepath.Join(s.home, "opened"))
		return strings.HasPrefix(string(opened), link+"\n")
	})
	s.photograph()

	seat := flock.New(filepath.Join(s.home, ".local/share/ambit/locks/workbench"))
	defer seat.Close()
	if free, err := seat.TryLock(); free || err != nil {
		t.Fatalf("no workbench is running (%v)", err)
	}
	s.must(first.Process.Kill())
	s.until("the server to end", func() bool { free, _ := seat.TryLock(); return free })
}
