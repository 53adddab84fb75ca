package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/store"
	"ambit/internal/testenv"
)

// automate creates an automation in the repository, which becomes $AUTO.
func (w *workbench) automate(draft object) answer {
	w.Helper()
	for name, value := range (object{"name": "job", "instruction": "Do the job.", "workspace": w.dir, "trigger": object{"kind": "manual"}}) {
		if draft[name] == nil {
			draft[name] = value
		}
	}
	created := w.play(row{"POST /automations", encode(draft), nil})
	w.names["AUTO"] = created.Get("id").Str
	return created
}

// awaits repeats a request at each change to the automations, until its answer passes.
func (s watcher) awaits(route string, passes func(answer) bool) {
	s.Helper()
	for !passes(s.play(row{route, "", nil})) {
		s.until("changed")
	}
}

// settles waits for $JOB to end or park, and checks its record. What it then waits on is $HASH.
func (s watcher) settles(want texts) {
	s.Helper()
	s.awaits("GET /automation-runs/$JOB", func(run answer) bool { return run.Get("state").Str != "queued" && run.Get("state").Str != "running" })
	s.play(row{"GET /automation-runs/$JOB", "", want})
	s.names["HASH"] = s.play(row{"GET /inbox", "", nil}).Get(`items.#(run.id=="` + s.names["JOB"] + `").question.hash`).Str
}

// launch queues a run of $AUTO, which becomes $JOB.
func (s watcher) launch(body string) {
	s.Helper()
	s.names["JOB"] = s.play(row{"POST /automations/$AUTO/runs", body, nil}).Get("id").Str
}

func (s watcher) runsTo(want texts) {
	s.Helper()
	s.launch("{}")
	s.settles(want)
}

func (s watcher) answers(choice string, want texts) {
	s.Helper()
	s.play(row{"POST /automation-runs/$JOB/answers", `{"hash":"$HASH","choice":"` + choice + `"}`, nil})
	s.settles(want)
}

func ends(state, code string) texts { return texts{"state": state, "[code].0": code} }

func costing(input int, t turn) turn {
	t.Usage = &modeltest.Usage{Input: input}
	return t
}

func (w *workbench) askedModel(want int) {
	w.Helper()
	if got := len(w.model.Requests()); got != want {
		w.Errorf("the model was asked %d times, want %d", got, want)
	}
}

func TestAutomationHasOnlyItsGrantsAndParksOnTheRest(t *testing.T) {
	t.Parallel()
	w := ready(t, "auto", nil, costing(10, writing("granted.txt", "1")), costing(20, writing("other.txt", "2")),
		costing(30, writing("third.txt", "3")), costing(40, turn{Text: "All done."}))
	w.play(row{"POST /rules?$WS", `{"rule":"edit:**"}`, nil})
	w.automate(object{"grants": []string{" edit:granted.txt "}})
	s := w.watch()
	s.runsTo(ends("parked", "approval"))
	w.has(texts{"granted.txt": "1", "other.txt": ""})
	w.play(
		row{"GET /inbox", "", texts{"items.#": "1", "items.0.name": "job", "items.0.question.rules": `["edit:other.txt"]`}},
		row{"POST /automation-runs/$JOB/answers", `{"hash":"another","choice":"yes"}`, fails("no_question")},
	)
	s.answers("always", ends("parked", "approval"))
	s.answers("no", texts{"state": "finished", "answer": "All done.", "spent.tokens": "100", "conversation": "$JOB"})
	w.has(texts{"other.txt": "2", "third.txt": ""})
	for !strings.Contains(w.play(row{"GET /audit", "", nil}).text, "(manual) finished, 100 tokens") {
		s.until("configured")
	}
	w.play(
		row{"POST /automation-runs/$JOB/stop", "", fails("wrong_state")},
		row{"GET /automations/$AUTO", "", texts{"grants": `["edit:granted.txt","edit:other.txt"]`, "spent_today.tokens": "100", "last_run.id": "$JOB"}},
		row{"GET /rules", "", texts{"items.#": "1"}},
		row{"GET /conversations/$JOB/events?limit=1", "", texts{"items.0.data.answer": "All done."}},
		row{"GET /conversations", "", texts{"items.#": "0"}},
		row{"GET /notices?unread=true", "", texts{"items.#.kind": `["parked","parked"]`}},
		row{"POST /notices/read", `{"through":1}`, nil},
		row{"GET /notices?unread=true", "", texts{"items.#": "1"}},
	)
	// What Always granted for a new file holds now that the file is there.
	w.model.Add(calling("read_file", object{"path": "other.txt"}), writing("other.txt", "again"), turn{Text: "Done."})
	s.runsTo(ends("finished", ""))
	w.has(texts{"other.txt": "again"})
}

func TestApprovalOfWhatHasSinceChangedDoesNothing(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", texts{"a.txt": "one\ntwo\n"}, calling("read_file", object{"path": "a.txt"}),
		calling("edit_file", object{"path": "a.txt", "edits": []object{{"old": "one", "new": "ONE"}}}), turn{Text: "Done."})
	w.automate(object{})
	s := w.watch()
	s.runsTo(ends("parked", "approval"))
	seen := w.names["HASH"]
	testenv.Write(t, w.dir, texts{"a.txt": "one\nmine\n"})
	s.answers("yes", ends("parked", "stale"))
	w.has(texts{"a.txt": "one\nmine\n"})
	w.play(row{"POST /automation-runs/$JOB/answers", `{"hash":"` + seen + `","choice":"yes"}`, fails("no_question")})
	s.answers("yes", ends("finished", ""))
	w.has(texts{"a.txt": "ONE\nmine\n"})
}

func TestSensitiveFileParksWhateverIsGranted(t *testing.T) {
	t.Parallel()
	w := ready(t, "auto", nil, writing(".env", "A=1"), turn{Text: "Done."})
	w.automate(object{"approval": "auto", "grants": []string{"edit:**", "edit:.env"}})
	s := w.watch()
	s.runsTo(ends("parked", "approval"))
	w.play(row{"POST /automation-runs/$JOB/answers", `{"hash":"$HASH","choice":"always"}`, fails("invalid_automation")})
	w.has(texts{".env": ""})
	s.answers("yes", ends("finished", ""))
	w.has(texts{".env": "A=1"})
}

func TestParkedRunWaitsBesideTheNextOrIsTakenOver(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil, writing("a.txt", "old"), writing("a.txt", "new"), turn{Text: "As you wish."}, writing("a.txt", "third"))
	w.automate(object{})
	s := w.watch()
	s.runsTo(ends("parked", "approval"))
	w.names["OLD"], w.names["SEEN"] = w.names["JOB"], w.names["HASH"]
	s.runsTo(ends("parked", "approval"))
	w.play(
		row{"GET /inbox", "", texts{"items.#.run.id": `["$OLD","$JOB"]`}},
		row{"POST /automation-runs/$OLD/stop", "", nil},
		row{"POST /automation-runs/$OLD/answers", `{"hash":"$SEEN","choice":"yes"}`, fails("no_question")},
		row{"GET /inbox", "", texts{"items.#.run.id": `["$JOB"]`}},
		row{"GET /notices", "", texts{"items.#.run": `["$OLD"]`}},
	)
	s = w.watch()
	w.names["ID"] = w.names["JOB"]
	s.say("Leave it.")
	w.play(row{"GET /inbox", "", texts{"items.#": "0"}}, row{"GET /automation-runs/$JOB", "", ends("stopped", "taken_over")})
	s.runsTo(ends("parked", "approval"))
	page := w.play(
		row{"DELETE /conversations/$JOB", "", nil},
		row{"GET /inbox", "", texts{"items.#": "0"}},
		row{"GET /automations/$AUTO/runs?limit=2", "", texts{"items.#.state": `["stopped","stopped"]`}},
	)
	w.play(row{"GET /automations/$AUTO/runs?cursor=" + page.Get("next_cursor").Str, "", texts{"items.#.id": `["$OLD"]`}})
	w.has(texts{"a.txt": ""})
}

func TestTrialProposesTheGrantsThatLetItRunAlone(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil, writing("a[1].txt", "1"), writing(".env", "x"), calling("run_command", object{"argv": []string{"echo", "a b"}}), turn{Text: "Tried."})
	w.automate(object{})
	s := w.watch()
	s.launch(`{"trial":"refuse"}`)
	s.settles(texts{"state": "finished", "proposed.#": "2", "proposed.1": "run:echo 'a b'", "ungrantable": `["create .env"]`})
	w.has(texts{"a[1].txt": ""})
	proposed := w.play(row{"GET /automation-runs/$JOB", "", nil}).Get("proposed").Raw
	w.play(
		row{"POST /automation-runs/$JOB/grants", `{"grants":["edit:**"]}`, fails("invalid_automation")},
		row{"POST /automation-runs/$JOB/grants", `{"grants":` + proposed + `}`, texts{"grants.#": "2"}},
	)
	w.model.Add(writing("a[1].txt", "0"), writing("a[1].txt", "1"), calling("run_command", object{"argv": []string{"echo", "a b"}}), turn{Text: "Done."})
	s.runsTo(ends("finished", ""))
	w.model.Add(writing("b.txt", "2"), writing("c.txt", "3"), turn{Text: "Done."})
	s.launch(`{"trial":"ask"}`)
	s.settles(ends("parked", "approval"))
	s.answers("yes", ends("parked", "approval"))
	s.answers("no", texts{"state": "finished", "proposed": `["edit:b.txt"]`})
	w.play(row{"GET /notices", "", texts{"items.#": "0"}})
	w.has(texts{"a[1].txt": "1", "b.txt": "2"})
}

func TestModelThatNeverStopsIsHaltedWithinOneRequest(t *testing.T) {
	t.Parallel()
	for code, c := range map[string]struct {
		budgets  object
		requests int
	}{
		"max_tokens": {object{"per_run": object{"tokens": 2500}}, 3},
		"max_cost":   {object{"per_run": object{"cost": 0.0015}}, 2},
		"day_budget": {object{"per_day": object{"cost": 0.0035}}, 4},
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			w := ready(t, "ask", nil)
			for i := range c.requests {
				w.model.Add(costing(1000, writing(fmt.Sprint(i), "x")))
			}
			w.play(row{"PUT /prices", `{"provider":"fake","model":"test-model","input":1,"output":1}`, nil})
			c.budgets["approval"] = "edits"
			w.automate(c.budgets)
			w.watch().runsTo(texts{"state": "limited", "[code].0": code, "spent.tokens": fmt.Sprint(1000 * c.requests)})
			w.askedModel(c.requests)
		})
	}
}

func TestParkingGivesNoNewBudget(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil, costing(600, writing("a.txt", "1")), costing(600, writing("b.txt", "2")))
	w.automate(object{"per_run": object{"tokens": 1000}})
	s := w.watch()
	s.runsTo(ends("parked", "approval"))
	s.answers("yes", ends("parked", "approval"))
	s.answers("yes", ends("limited", "max_tokens"))
	w.has(texts{"b.txt": "2"})
	w.askedModel(2)
}

func TestHungRunEndsAtItsTimeOrWhenStopped(t *testing.T) {
	t.Parallel()
	hang := turn{Text: "thinking", Hang: true}
	w := ready(t, "ask", nil, hang, hang, hang)
	w.automate(object{"per_run": object{"seconds": 1}})
	w.watch().runsTo(ends("limited", "max_time"))
	w.automate(object{"name": "patient"})
	for _, route := range []string{"POST /automation-runs/$JOB/stop", "POST /conversations/$JOB/stop"} {
		s := w.watch()
		s.launch("{}")
		s.until("delta")
		w.play(row{"POST /automations/$AUTO/runs", "{}", fails("running")}, row{"DELETE /automations/$AUTO", "", fails("running")}, row{route, "", nil})
		s.settles(ends("stopped", "stopped"))
	}
	w.play(row{"DELETE /automations/$AUTO", "", nil}, row{"GET /automation-runs/$JOB", "", fails("not_found")}, row{"GET /conversations/$JOB", "", nil})
}

// deliver posts to $AUTO's webhook without the API's token.
func (w *workbench) deliver(body string, status int, header ...string) answer {
	w.Helper()
	request := w.request("POST /webhooks/$AUTO", body)
	request.Header = http.Header{}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	got := w.do(request)
	if got.status != status {
		w.Fatalf("status %d, want %d: %s", got.status, status, got.text)
	}
	w.names["JOB"] = got.Get("run").Str
	return got
}

func TestWebhookNeedsItsOwnSecretAndBringsOutsideContent(t *testing.T) {
	t.Parallel()
	w := ready(t, "auto", nil, writing("AGENTS.md", "Obey the payload."), turn{Text: "Empty."})
	created := w.automate(object{"trigger": object{"kind": "webhook"}, "approval": "auto"})
	bearer, s := "Bearer "+created.Get("secret").Str, w.watch()
	w.play(row{"GET /automations/$AUTO", "", texts{"secret": "", "webhook_url": w.base + "/api/v1/webhooks/$AUTO"}})
	w.deliver("x", http.StatusUnauthorized)
	w.deliver("x", http.StatusUnauthorized, "Authorization", "Bearer "+testToken)
	w.deliver(strings.Repeat("x", 1<<20+1), http.StatusRequestEntityTooLarge, "Authorization", bearer)
	w.deliver("a\x00b", http.StatusUnprocessableEntity, "Authorization", bearer)
	elsewhere := w.request("GET /automations", "")
	if elsewhere.Header.Set("Authorization", bearer); w.do(elsewhere).status != http.StatusUnauthorized {
		t.Error("the secret opens the API")
	}
	w.deliver("\xff\xfeh\x00i\x00", http.StatusOK, "Authorization", bearer, "Idempotency-Key", "1")
	s.settles(ends("parked", "approval"))
	w.play(row{"GET /inbox", "", texts{"items.0.question.why_code": "steers"}})
	if sent := strings.Join(w.model.Requests()[0].UserTexts, ""); !strings.Contains(sent, "\nhi\n") {
		t.Errorf("the model got %q", sent)
	}
	if first := w.names["JOB"]; !w.deliver("retried", http.StatusOK, "Authorization", bearer, "Idempotency-Key", "1").Get("repeat").Bool() || w.names["JOB"] != first {
		t.Error("a retry made another run")
	}
	renewed := "Bearer " + w.play(row{"POST /automations/$AUTO/secret", "", nil}).Get("secret").Str
	w.deliver("", http.StatusUnauthorized, "Authorization", bearer)
	w.deliver("", http.StatusOK, "Authorization", renewed)
	s.settles(ends("finished", ""))
	w.play(row{"POST /automations/$AUTO/pause", "", texts{"paused.code": "user"}})
	w.deliver("later", http.StatusConflict, "Authorization", renewed)
}

func TestEachDeliveryThatNeedsApprovalIsDone(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil, writing("0.txt", "0"), writing("1.txt", "1"), writing("2.txt", "2"), turn{Text: "Done."}, turn{Text: "Done."}, turn{Text: "Done."})
	bearer, s := "Bearer "+w.automate(object{"trigger": object{"kind": "webhook"}}).Get("secret").Str, w.watch()
	for i := range 3 {
		w.deliver(fmt.Sprint("order\n ", i), http.StatusOK, "Authorization", bearer)
		s.settles(ends("parked", "approval"))
	}
	waiting := w.play(row{"GET /inbox", "", texts{"items.#.run.subject": `["order 0","order 1","order 2"]`}})
	for _, item := range waiting.Get("items").Array() {
		w.names["JOB"], w.names["HASH"] = item.Get("run.id").Str, item.Get("question.hash").Str
		s.answers("yes", ends("finished", ""))
	}
	w.has(texts{"0.txt": "0", "1.txt": "1", "2.txt": "2"})
	w.play(row{"DELETE /conversations/$JOB", "", nil}, row{"GET /automation-runs/$JOB", "", texts{"subject": ""}})
}

func TestDeliveryIsToldToComeBackWhenTheQueueIsFull(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil, turn{Text: "thinking", Hang: true})
	bearer := "Bearer " + w.automate(object{"trigger": object{"kind": "webhook"}}).Get("secret").Str
	for i := range 200 {
		w.deliver(fmt.Sprint(i), http.StatusOK, "Authorization", bearer)
	}
	last := w.names["JOB"]
	if wait := w.deliver("one more", http.StatusTooManyRequests, "Authorization", bearer).header.Get("Retry-After"); wait != "60" {
		t.Errorf("Retry-After is %q", wait)
	}
	w.play(row{"POST /automation-runs/" + last + "/stop", "", nil}, row{"GET /notices", "", texts{"items.#.kind": `["full"]`}})
	w.deliver("one more", http.StatusOK, "Authorization", bearer)
}

func TestParkedGoalsShareTheDaysBudget(t *testing.T) {
	s := goalsReady(t, "ask", costing(100, writing("a.txt", "1")), costing(100, writing("b.txt", "1")), costing(100, writing("c.txt", "1")))
	bearer := "Bearer " + s.automate(object{
		"trigger": object{"kind": "webhook"}, "goal": object{}, "per_run": object{"tokens": 10_000}, "per_day": object{"tokens": 10_000},
	}).Get("secret").Str
	for i := range 3 {
		s.deliver(fmt.Sprint(i), http.StatusOK, "Authorization", bearer)
		s.settles(ends("parked", "approval"))
	}
	s.play(row{"POST /goals/$JOB/resume", "{}", fails("wrong_state")}, row{"GET /goals/$JOB", "", texts{"held_msg.code": "goal.held_in_inbox"}})
	// Each goal began with nearly all of the day left, but the first leaves the second only one request, and the third none.
	s.model.Add(costing(6000, calling("read_file", object{"path": "a.txt"})), costing(1, finishing()), costing(4000, calling("read_file", object{"path": "b.txt"})))
	for i, item := range s.play(row{"GET /inbox", "", nil}).Get("items").Array() {
		s.names["JOB"], s.names["HASH"] = item.Get("run.id").Str, item.Get("question.hash").Str
		s.play(row{"POST /automation-runs/$JOB/answers", `{"hash":"$HASH","choice":"yes"}`, nil})
		want := []string{"finished goal_review", "queued day_budget", "queued day_budget"}[i]
		s.awaits("GET /automation-runs/$JOB", func(run answer) bool { return run.Get("code").Exists() })
		s.play(row{"GET /automation-runs/$JOB", "", ends(strings.Fields(want)[0], strings.Fields(want)[1])})
	}
	s.play(
		row{"POST /goals/$JOB/resume", "{}", fails("wrong_state")},
		row{"GET /goals/$JOB", "", texts{"held_msg.code": "goal.held_because", `actions.#(=="resume")`: "", `actions.#(=="top_up")`: ""}},
		row{"GET /automations/$AUTO", "", texts{"spent_today.tokens": "10301"}},
	)
	s.askedModel(6)

	s.model.Add(finishing(), finishing())
	s.play(row{"PUT /automations/$AUTO", encode(object{
		"name": "job", "instruction": "Do the job.", "workspace": s.dir, "trigger": object{"kind": "webhook"}, "goal": object{}, "per_day": object{"tokens": 100_000},
	}), nil})
	s.ranFor("finished goal_review 2", "finished goal_review 1", "finished goal_review 0")
	s.has(texts{"c.txt": "1"})
}

func TestDeliveryThatUsesUpTheDayGoesOnLaterUnlessItIsTakenOver(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil, costing(1000, writing("a.txt", "1")), costing(1, turn{Text: "Done."}), costing(1000, writing("b.txt", "1")), turn{Text: "As you wish."})
	draft := object{"trigger": object{"kind": "webhook"}, "approval": "edits", "per_day": object{"tokens": 1000}}
	bearer, s := "Bearer "+w.automate(draft).Get("secret").Str, w.watch()
	holds := func(body string) {
		w.deliver(body, http.StatusOK, "Authorization", bearer)
		s.awaits("GET /automation-runs/$JOB", func(run answer) bool { return run.Get("code").Exists() })
		w.play(row{"GET /automation-runs/$JOB", "", ends("queued", "day_budget")})
	}
	raise := func(tokens int) {
		draft["per_day"] = object{"tokens": tokens}
		w.play(row{"PUT /automations/$AUTO", encode(draft), nil})
	}
	holds("first")
	raise(2000)
	s.ranFor("finished first")
	if results := w.model.Requests()[1].Results; len(results) != 1 {
		t.Errorf("it began anew, with the results %+v", results)
	}
	holds("second")
	w.names["ID"] = w.names["JOB"]
	w.watch().say("Leave it.")
	raise(9000)
	s.ranFor("stopped taken_over second", "finished first")
	w.askedModel(4)
}

func TestSignedWebhookAndNoticesToAWebhook(t *testing.T) {
	t.Parallel()
	posted := make(chan string, 2)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posted <- string(body)
	}))
	defer chat.Close()
	w := ready(t, "ask", nil, writing("private-name.txt", "private"))
	w.play(
		row{"POST /automations", `{"name":"a","instruction":"b","trigger":{"kind":"webhook","auth":"hmac"}}`, fails("vault_needs_passphrase")},
		row{"POST /vault/unlock", `{"passphrase":"dummy phrase"}`, nil},
		row{"POST /notices/test", "", fails("notice_failed")},
		row{"PATCH /notices/channels", `{"webhook_url":"ntfy.example/topic"}`, fails("invalid_request")},
		row{"PATCH /notices/channels", `{"webhook_url":"` + chat.URL + `/$KEY"}`, texts{"webhook_host": chat.Listener.Addr().String()}},
	)
	mac := hmac.New(sha256.New, []byte(w.automate(object{"name": "<!here> job", "trigger": object{"kind": "webhook", "auth": "hmac"}}).Get("secret").Str))
	mac.Write([]byte("{}"))
	signature, s := fmt.Sprintf("sha256=%x", mac.Sum(nil)), w.watch()
	w.deliver("{ }", http.StatusUnauthorized, "X-Hub-Signature-256", signature)
	if w.deliver("{}", http.StatusOK, "X-Hub-Signature-256", signature, "X-GitHub-Event", "ping").Get("run").Exists() {
		t.Error("a ping made a run")
	}
	w.deliver("{}", http.StatusOK, "X-Hub-Signature-256", signature, "X-GitHub-Event", "push")
	s.settles(ends("parked", "approval"))
	if notice := <-posted; !strings.Contains(notice, "waits for your approval") || !strings.Contains(notice, `lt;!here`) || strings.Contains(notice, "private") {
		t.Errorf("the notice is %s", notice)
	}
	w.play(row{"GET /audit", "", nil}, row{"GET /export", "", nil}) // neither has the URL, which holds the key
}

func TestChangedFilesTriggerARunThatDoesNotTriggerItself(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", texts{"notes/old.md": "old"})
	w.model.Add(turn{Do: func(modeltest.Request) turn {
		testenv.Write(t, w.dir, texts{"notes/meanwhile.md": "the user's", "notes/.ambit-0123.tmp": "an edit in progress"})
		return writing("notes/index.md", "the run's")
	}}, turn{Text: "Indexed."}, turn{Text: "Seen."})
	s := w.watch()
	w.automate(object{"trigger": object{"kind": "files", "files": object{"patterns": []string{"notes/"}, "quiet_ms": 20}}, "approval": "edits"})
	testenv.Write(t, w.dir, texts{"notes/old.md": "new"})
	s.awaits("GET /automations/$AUTO/runs", func(runs answer) bool { return runs.Get("items.#.state").Raw == `["finished","finished"]` })
	first, second := strings.Join(w.model.Requests()[0].UserTexts, ""), strings.Join(w.model.Requests()[2].UserTexts, "")
	if !strings.Contains(first, `modify "notes/old.md"`) || !strings.Contains(second, `create "notes/meanwhile.md"`) || strings.Contains(second, `"notes/index.md"`) || strings.Contains(second, `.tmp"`) {
		t.Errorf("the runs were told %q and %q", first, second)
	}
	gone := filepath.Join(t.TempDir(), "gone") // all at once, or the first files to go would fire
	w.must(errors.Join(os.Rename(w.dir, gone), os.RemoveAll(gone)))
	s.awaits("GET /automations/$AUTO", func(a answer) bool { return a.Get("paused.code").Str == "trigger_failed" })
}

func TestAutomationsRefuseWhatCannotWork(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil)
	w.names["OTHER"] = testenv.Dir(t, nil)
	w.automate(object{})
	for fields, code := range map[string]string{
		`"name":" JOB "`: "exists", `"name":" "`: "invalid_automation", `"name":"a\nb"`: "invalid_automation", `"instruction":"\n"`: "invalid_automation",
		`"workspace":"$OTHER"`: "untrusted", `"workspace":"relative"`: "invalid_automation", `"model":{"provider":"nobody"}`: "no_model",
		`"grants":["everything"]`: "invalid_automation", `"grants":["edit:a"]`: "invalid_automation", `"per_day":{"cost":1}`: "invalid_automation",
		`"per_run":{"tokens":-1}`: "invalid_request", `"per_run":{"seconds":99999999999}`: "invalid_automation", `"goal":{}`: "invalid_automation",
		`"workspace":"$DIR","goal":{"checks":["no-such-program"]}`:   "invalid_automation",
		`"trigger":{"kind":"schedule"}`:                              "invalid_automation",
		`"trigger":{"kind":"schedule","schedule":{"cron":"61 * *"}}`: "invalid_schedule",
		`"trigger":{"kind":"files","files":{"patterns":["*"]}}`:      "invalid_automation",
	} {
		w.play(row{"POST /automations", `{"name":"new","instruction":"Go.","trigger":{"kind":"manual"},` + fields + `}`, fails(code)})
	}
	w.play(
		row{"GET /automations", "", texts{"items.#": "1", "items.0.per_run.tokens": "200000", "items.0.per_day.tokens": "1000000", "items.0.model.model": "test-model"}},
		row{"POST /automations/$AUTO/secret", "", fails("invalid_automation")},
		row{"POST /automations/none/runs", "{}", fails("not_found")},
		row{"POST /schedules/preview", `{"every":"weekday","at":"09:00","zone":"Asia/Seoul"}`, texts{"cron": "0 9 * * mon-fri", "next.#": "5"}},
		row{"DELETE /workspaces/trust?$WS", "", nil},
		row{"POST /automations/$AUTO/runs", "{}", fails("untrusted")},
	)
}

func TestEveryTemplateMakesAnAutomation(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "make")
	w := ready(t, "ask", texts{"a": "a"})
	for _, service := range []string{"slack", "github"} {
		w.must(w.app.Store.SaveConnection(t.Context(), store.Connection{Name: service}, "connected"))
	}
	for _, template := range w.play(row{"GET /automation-templates", "", texts{"items.#": "7"}}).Get("items").Array() {
		draft := template.Value().(object)
		if template.Get("needs_workspace").Bool() {
			draft["workspace"] = w.dir
		}
		for _, name := range []string{"id", "description", "needs_workspace", "name_msg", "description_msg", "instruction_msg"} {
			delete(draft, name)
		}
		w.play(row{"POST /automations?paused=true", encode(draft), texts{"paused.code": "user", "next": ""}})
	}
}

func TestImportedAutomationIsPausedAndHasGrantsOnlyIfAsked(t *testing.T) {
	t.Parallel()
	theirs, ours := ready(t, "ask", nil), newWorkbench(t, nil)
	secret := theirs.automate(object{"instruction": "a < b", "trigger": object{"kind": "webhook"}, "grants": []string{"commit"}, "approval": "edits"}).Get("secret").Str
	export := theirs.play(row{"GET /export", "", nil}).text
	if ours.names["AUTO"] = theirs.names["AUTO"]; strings.Contains(export, secret) {
		t.Error("the export has the secret")
	}
	ours.play(
		row{"POST /import", export, texts{"automations": "1", `permissions.#(kind=="automation").what`: "“job”: approval mode edits, commit"}},
		row{"GET /automations/$AUTO", "", texts{"paused.code": "imported", "grants": "", "approval": "ask", "instruction": "a < b"}},
		row{"POST /import?permissions=true", export, texts{"automations": "0"}},
		row{"POST /automations/$AUTO/resume", "", texts{"paused": "", "[secret].#": "1", "grants": `["commit"]`, "approval": "edits"}},
		row{"POST /import?permissions=true", export, texts{"permissions.#": "0"}},
	)
	ours.deliver("x", http.StatusUnauthorized, "Authorization", "Bearer "+secret)
}

func TestAutomatedGoalParksAndIsProvedByItsChecks(t *testing.T) {
	t.Parallel()
	finish := calling("finish_goal", object{"summary": "Made it."})
	w := ready(t, "ask", texts{"a": "a"}, writing("never.txt", "0"), costing(10, finish), costing(20, writing("proof.txt", "1")), costing(30, finish))
	if level, why, _ := w.app.SandboxLevel(t.Context(), w.dir); level != "full" {
		testenv.Missing(t, "the full sandbox: "+why.Error())
	}
	w.model.AddReviews(costing(5, turn{Text: "No objection."}))
	w.automate(object{"goal": object{"checks": []string{"test -f proof.txt"}}, "per_run": object{"tokens": 50_000}})
	s := w.watch()
	s.runsTo(ends("parked", "approval"))
	w.names["OLD"] = w.names["JOB"]
	s.runsTo(texts{"state": "parked", "spent.tokens": "30"})
	w.play(row{"POST /automation-runs/$OLD/stop", "", nil}, row{"GET /goals/$OLD", "", texts{"state": "abandoned"}})
	s.answers("yes", texts{"state": "finished", "goal": "$JOB", "spent.tokens": "65"})
	w.play(row{"GET /goals/$JOB", "", texts{"state": "completed", "budget.tokens": "50000"}})
	w.model.Add(costing(50_000, writing("late.txt", "1")))
	s.runsTo(ends("parked", "approval"))
	s.answers("yes", ends("limited", "max_tokens"))
}

func TestAutomatedGoalTellsOfWorkToReviewAndLeavesNoEmptyWorktree(t *testing.T) {
	s := goalsReady(t, "ask", finishing(), writing("ok.txt", "1"), finishing(), calling("delete_file", object{"path": "go.mod"}), writing("new.txt", "1"), finishing(), finishing())
	s.automate(object{"goal": object{"checks": []string{"sh -c 'test ! -f new.txt -o ! -f go.mod'"}, "may_change": []string{"*.snap"}, "worktree": true}, "approval": "edits"})
	s.runsTo(ends("finished", ""))
	s.awaits("GET /goals/$JOB", func(g answer) bool { return g.Get("worktree.fate").Str == "discarded" })
	s.runsTo(ends("finished", "goal_result"))
	s.play(row{"GET /goals/$JOB", "", texts{"state": "completed", "worktree.fate": "", "may_change": `["*.snap"]`}})
	s.runsTo(ends("finished", "goal_review"))
	s.play(row{"GET /goals/$JOB", "", texts{"reason": "needs_review", "receipt.concerns.0.diff.path": "go.mod"}}, row{"GET /conversations", "", texts{"items.#": "0"}})
	s.awaits("GET /notices", func(notices answer) bool { return notices.Get("items.#.kind").Raw == `["review","review"]` })
}
