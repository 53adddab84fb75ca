//go:build unix

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ambit/internal/testenv"
)

const (
	queuedMessage   = `{"id":"queued","text":"then the tax","delivery":"queue","attachments":[{"name":"rates.txt","text":"ten percent"}]}`
	steeringMessage = `{"id":"steering","text":"be brief"}`
)

// restart starts another server on the same data, which the browser is signed in to again.
func (w *workbench) restart() *workbench {
	w.Helper()
	again, link := w.startWorkbench("serve")
	again.signIn(link)
	return again
}

// answers checks the value at a path of a response.
func (w *workbench) answers(route, body, path, want string) {
	w.Helper()
	if got := w.call(route, body); got.Get(path).String() != want {
		w.Errorf("%s: want %s at %s in %.500s", route, want, path, got.Raw)
	}
}

func TestAcceptedMessagesOutlastASignalAndAreDeliveredOnce(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			const first = `{"message":{"id":"first","text":"go"}}`
			u := newUser(t, nil, turn{Text: "half", Hang: true}, say("Brief."), say("Taxed."))
			w := u.signedIn()
			until := w.watch("")
			id := w.call("POST /conversations", first).Get("id").Str
			conversation := "/conversations/" + id
			until(`"delta"`)
			w.answers("POST "+conversation+"/messages", queuedMessage, "code", "")
			w.answers("POST "+conversation+"/messages", steeringMessage, "code", "")
			_ = w.end(signal) // kill -9 gives an error

			w = w.restart()
			until = w.watch("")
			w.answers("POST /conversations", first, "id", id)
			w.answers("POST "+conversation+"/messages", queuedMessage, "code", "")
			w.answers("GET "+conversation, "", "status.queued.#.text", `["then the tax","be brief"]`)
			w.answers("GET "+conversation+"/queue/queued", "", "attachments.0.text", "ten percent")
			w.answers("POST "+conversation+"/queue/steering/send", "", "code", "")
			until(`"answer":"Taxed."`)
			contains(t, string(u.lastRequest().Body), "ten percent")

			w.answers("POST "+conversation+"/messages", steeringMessage, "code", "")
			w.answers("POST "+conversation+"/queue/steering/send", "", "code", "not_found")
			w.answers("GET "+conversation+"/events?types=user_message", "", "items.#.data.text", `["then the tax","be brief","go"]`)
			w.answers("GET /conversations", "", "items.#", "1")
		})
	}
}

// smallDisk puts the data folder on a file system of 4 MB, which only Ambit's processes
// have mounted. It returns functions that fill that up and make room again.
func (u *user) smallDisk() (fill, free func()) {
	u.Helper()
	testenv.Program(u, "nsenter")
	holder := exec.CommandContext(u.Context(), "unshare", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=4m,mode=700 disk "$0" && echo mounted && exec sleep 600`, u.home)
	out, err := holder.StdoutPipe()
	if err == nil {
		err = holder.Start()
	}
	if err == nil {
		u.Cleanup(func() { _ = holder.Wait() }) // the test's context has killed it
		_, err = bufio.NewReader(out).ReadString('\n')
	}
	if err != nil {
		testenv.Missing(u, "a tmpfs in a user namespace: "+err.Error())
	}
	pid := strconv.Itoa(holder.Process.Pid)
	// Entering a mount namespace changes to its root folder, which must not become the workspace.
	u.launcher = []string{"nsenter", "--target", pid, "--user", "--mount", "--preserve-credentials", "env", "--chdir", u.dir}
	filler := filepath.Join("/proc", pid, "root", u.home, "filler")
	fill = func() {
		if err := os.WriteFile(filler, make([]byte, 4<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			u.Fatalf("the disk is not full: %v", err)
		}
	}
	free = func() {
		if err := os.Remove(filler); err != nil {
			u.Fatal(err)
		}
	}
	return fill, free
}

func TestFullDiskIsExplainedWhateverWasToBeSaved(t *testing.T) {
	const plain = "the change cannot be saved. Check that the disk has free space"
	u := newUser(t, nil)
	fill, _ := u.smallDisk()
	u.ambit("trust", u.dir, "--approve", "ask").want(0)
	w := u.signedIn()
	conversation := "/conversations/" + w.call("POST /conversations", `{}`).Get("id").Str
	fill()
	for route, body := range map[string]string{
		"PATCH " + conversation:                       `{"title":"Renamed"}`,
		"PATCH /settings":                             `{"theme":"dark"}`,
		"DELETE /workspaces/trust?workspace=" + u.dir: "",
	} {
		w.answers(route, body, "[code,message_msg.code,message]", `["no_space","store.disk_full","`+plain+`"]`)
	}
	u.ambit("rules", "add", "--workspace", u.dir, "edit:*.txt").want(1, plain)
}

func TestFullDiskRefusesNewMessagesAndKeepsTheAnswerUntilThereIsRoom(t *testing.T) {
	asked, proceed := make(chan struct{}), make(chan struct{})
	u := newUser(t, nil, turn{Do: func(request) turn { close(asked); <-proceed; return say("First answer.") }}, say("Second answer."))
	fill, free := u.smallDisk()
	w := u.signedIn()
	until := w.watch("")
	conversation := "/conversations/" + w.call("POST /conversations", `{"message":{"text":"go"}}`).Get("id").Str
	<-asked
	fill()
	w.answers("POST "+conversation+"/messages", queuedMessage, "code", "no_space")
	close(proceed)
	until(`"answer":"First answer."`)
	until(`"idle"`)
	w.answers("POST "+conversation+"/messages", queuedMessage, "code", "no_space")
	w.answers("POST /conversations", fmt.Sprintf(`{"message":%s}`, steeringMessage), "code", "no_space")
	if count := len(u.model.Requests()); count != 1 {
		t.Errorf("the model was asked %d times", count)
	}

	free()
	until("Saving has resumed")
	_ = w.end(syscall.SIGKILL)
	w = w.restart()
	until = w.watch("")
	w.answers("POST "+conversation+"/messages", queuedMessage, "code", "")
	until(`"answer":"Second answer."`)
	contains(t, string(u.lastRequest().Body), "First answer.", "ten percent")
	w.answers("GET "+conversation+"/events?types=user_message", "", "items.#.data.text", `["then the tax","go"]`)
	w.answers("GET /conversations", "", "items.#", "1")
}

func TestQueuedMessageOutlastsAFullDiskAndAStop(t *testing.T) {
	asked, proceed := make(chan struct{}), make(chan struct{})
	u := newUser(t, nil, turn{Do: func(request) turn { close(asked); <-proceed; return say("First answer.") }}, say("Taxed."))
	fill, free := u.smallDisk()
	w := u.signedIn()
	until := w.watch("")
	conversation := "/conversations/" + w.call("POST /conversations", `{"message":{"text":"go"}}`).Get("id").Str
	<-asked
	w.answers("POST "+conversation+"/messages", queuedMessage, "code", "")
	w.answers("POST "+conversation+"/messages", steeringMessage, "code", "")
	fill()
	close(proceed)
	until(`"answer":"First answer."`)
	until(`"idle"`)
	w.answers("POST "+conversation+"/queue/queued/send", "", "code", "no_space")
	if err := w.end(syscall.SIGTERM); err == nil || !strings.Contains(err.Error(), "exit status 1") {
		t.Errorf("with an answer that it could not save, it ended with %v", err)
	}

	free()
	w = w.restart()
	until = w.watch("")
	w.answers("GET "+conversation, "", "status.queued.#.text", `["then the tax","be brief"]`)
	w.answers("DELETE "+conversation+"/queue/steering", "", "code", "")
	w.answers("POST "+conversation+"/queue/queued/send", "", "code", "")
	until(`"answer":"Taxed."`)
	contains(t, string(u.lastRequest().Body), "ten percent")
}
