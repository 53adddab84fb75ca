package server

import (
	"slices"
	"strings"
	"testing"

	"ambit/internal/app"
	"ambit/internal/endpoint"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

const newGoal = `{"workspace":"$DIR","objective":"Write done.txt","checks":["test -f done.txt"]`

// goalsReady is ready for goals with checks, with the event stream open.
func goalsReady(t *testing.T, approval string, turns ...turn) watcher {
	t.Helper()
	t.Parallel()
	w := ready(t, approval, texts{"go.mod": "module m\n"}, turns...)
	if level, _, _ := w.app.SandboxLevel(t.Context(), w.dir); level != tool.SandboxFull {
		testenv.Missing(t, "the full sandbox (see `ambit doctor`)")
	}
	return w.watch()
}

// startGoal takes further fields of the request. The goal becomes $ID.
func (s watcher) startGoal(fields string) {
	s.Helper()
	s.names["ID"] = s.play(row{"POST /goals", newGoal + fields + "}", texts{"state": "active"}}).Get("id").Str
}

// goalRests waits until the goal is no longer active, and checks it.
func (s watcher) goalRests(want texts) {
	s.Helper()
	for s.play(row{"GET /goals/$ID", "", nil}).Get("state").Str == "active" {
		s.until("changed")
	}
	s.play(row{"GET /goals/$ID", "", want})
}

func finishing() turn { return calling("finish_goal", object{"summary": "Written."}) }

func TestGoalIsToppedUpReviewedAndAppliedThroughTheAPI(t *testing.T) {
	s := goalsReady(t, "auto", calling("update_plan", object{"steps": []object{{"text": "write", "status": "doing"}}}), writing("done.txt", "yes\n"), finishing())
	s.play(
		row{"GET /goals/suggestions?$WS", "", texts{"checks.0.command": "go test ./...", "worktree": "true"}},
		row{"POST /goals", `{"workspace":"$DIR","objective":" "}`, fails("invalid_goal")},
		row{"POST /goals", newGoal + `,"budget":{"cost":1}}`, fails("invalid_goal")},
		row{"GET /goals/none/timeline", "", fails("not_found")},
	)
	s.startGoal(`,"worktree":true,"budget":{"steps":2},"recipe":{"setup":"true"}`)
	s.goalRests(texts{"reason": "budget_steps", "plan.version": "1", "actions": `["top_up","go_back","apply","keep","discard","abandon"]`})
	s.play(
		row{"POST /goals/$ID/resume", `{"more":{"tokens":9000},"message":"Hurry.","settings":{"approval":"ask"}}`, fails("wrong_state")},
		row{"GET /goals/$ID", "", texts{"budget": `{"steps":2}`, "guidance": "[]", "settings.approval": ""}},
		row{"GET /conversations/$ID", "", texts{"goal": "true"}},
		row{"POST /conversations/$ID/messages", `{"text":"Go on."}`, fails("wrong_state")},
		row{"POST /conversations/$ID/retry", "", fails("wrong_state")},
		row{"POST /conversations/$ID/rewind", `{"seq":1,"what":"conversation"}`, fails("wrong_state")},
		row{"POST /goals/$ID/resume", `{"more":{"steps":3}}`, texts{"budget.steps": "5"}},
	)
	s.goalRests(texts{"state": "completed", "receipt.checks.0.argv": `["test","-f","done.txt"]`, "summary": "Written."})
	s.names["TREE"] = s.play(
		row{"GET /goals/suggestions?$WS", "", texts{"recipe.setup": "true"}},
		row{"GET /goals/$ID/spending", "", texts{"samples.0.spent.tokens": "0", "samples.0.budget.steps": "2", "samples.@reverse.0.spent.steps": "3"}},
		row{"GET /goals/$ID/timeline?limit=3", "", texts{"items.#.kind": `["state","run","receipt"]`}},
		row{"GET /goals?$WS&state=completed", "", texts{"items.#.id": `["$ID"]`}},
		row{"DELETE /conversations/$ID", "", fails("wrong_state")},
		row{"POST /goals/$ID/apply", `{"tree":"0123"}`, fails("stale")},
		row{"GET /goals/$ID/diff", "", texts{"items.#.path": `["done.txt"]`}},
	).Get("tree").Str
	testenv.Write(t, s.dir, texts{"done.txt": "mine\n"})
	s.play(row{"POST /goals/$ID/apply", `{"tree":"$TREE"}`, texts{"code": "conflicts", "params.paths": `["done.txt"]`}})
	testenv.Git(t, s.dir, "clean", "-f")
	s.names["RUN"] = s.play(row{"POST /goals/$ID/apply", `{"tree":"$TREE"}`, texts{"files": `["done.txt"]`}}).Get("goal.worktree.applied_as").Str
	s.has(texts{"done.txt": "yes\n"})
	s.play(
		row{"POST /changes/$RUN/undo?$WS", `{}`, nil},
		row{"GET /goals/$ID", "", texts{"worktree.fate": "undone"}},
		row{"POST /goals/$ID/keep", `{}`, fails("wrong_state")},
		row{"DELETE /conversations/$ID", "", nil},
		row{"GET /goals/$ID", "", fails("not_found")},
	)
	s.has(texts{"done.txt": ""})
}

func TestGoalAsksInTheWorkbenchAndStopsWithItsRunOrItsTrust(t *testing.T) {
	s := goalsReady(t, "ask", writing("done.txt", "yes\n"), turn{Silent: true})
	s.startGoal(`,"worktree":true`)
	question := s.until("waiting").Get("data.question")
	s.play(
		row{"GET /goals/$ID", "", texts{"waiting": "true", "working": "true"}},
		row{"POST /goals/$ID/top-up", `{"tokens":1000}`, texts{"budget.tokens": "5001000"}},
		row{"POST /goals/$ID/top-up", `{"steps":1}`, fails("wrong_state")},
		row{"POST /goals/$ID/discard", "", fails("wrong_state")},
		row{"POST /conversations/$ID/answers", encode(object{"call": question.Get("calls.0").Str, "hash": question.Get("hash").Str, "choice": "yes"}), nil},
	)
	s.until("tool_finished")
	s.play(row{"POST /conversations/$ID/stop", "", nil})
	s.goalRests(texts{"state": "paused"})
	s.model.Add(turn{Silent: true})
	s.play(row{"POST /goals/$ID/resume", `{}`, nil})
	s.until("run_started")
	s.play(row{"DELETE /workspaces/trust?$WS", "", nil})
	s.goalRests(texts{"reason": "untrusted"})
	s.play(row{"POST /goals/$ID/discard", "", texts{"goal.state": "abandoned", "goal.worktree.fate": "discarded"}})
}

func TestPausedGoalKeepsWhatWasChosenAndSaidInItsConversation(t *testing.T) {
	s := goalsReady(t, "auto", turn{Text: "half", Hang: true}, writing("done.txt", "yes\n"))
	s.startGoal(`,"settings":{"approval":"auto"}`)
	s.until("delta")
	s.play(
		row{"POST /conversations/$ID/messages", `{"text":"Leave the database alone."}`, nil},
		row{"POST /goals/$ID/pause", "", texts{"state": "paused"}},
		row{"PATCH /conversations/$ID", `{"settings":{"approval":"ask"}}`, nil},
		row{"POST /goals/$ID/resume", `{}`, texts{"settings.approval": "ask"}},
	)
	s.until("waiting")
	if sent := strings.Join(s.model.Requests()[1].UserTexts, ""); !strings.Contains(sent, "Leave the database alone.") {
		t.Errorf("sent %q", sent)
	}
}

func TestImportedGoalKeepsItsRecordButCannotActByItself(t *testing.T) {
	s := goalsReady(t, "auto", writing("done.txt", "yes\n"), turn{Silent: true})
	s.startGoal(`,"worktree":true,"settings":{"approval":"edits"}`)
	s.until("tool_finished")
	export := s.play(row{"GET /export", "", nil}).text
	folder := s.play(row{"GET /goals/$ID", "", nil}).Get("worktree.folder").Str

	other := newWorkbench(t, nil)
	other.names["ID"] = s.names["ID"]
	other.play(
		row{"POST /import", strings.Replace(export, `"state":"active","data"`, `"state":"odd","data"`, 1), fails("invalid_import")},
		row{"POST /import", export, nil},
		row{"POST /import", export, nil},
		row{"GET /goals/$ID", "", texts{"state": "paused", "checks.0": "test -f done.txt", "worktree.fate": "elsewhere", "settings.base_url": "", "settings.approval": ""}},
		row{"GET /goals/$ID/timeline", "", texts{"items.#.kind": `["checkpoint","state"]`}},
		row{"POST /goals/$ID/apply", `{}`, fails("wrong_state")},
		row{"POST /goals/$ID/discard", "", fails("wrong_state")},
		row{"DELETE /goals/$ID", "", nil},
	)
	if got := testenv.Read(t, folder, "done.txt"); got != "yes\n" {
		t.Errorf("the first goal's worktree holds %q", got)
	}
}

func TestGoalThatWaitsForTheVaultGoesOnOnceItIsUnlocked(t *testing.T) {
	s := goalsReady(t, "auto", writing("done.txt", "yes\n"), finishing())
	// Another process saves the key, so that this one has never had the passphrase.
	saver, err := app.Open(t.Context(), app.Config{Environ: append(slices.Clone(s.app.Environ), "AMBIT_PASSPHRASE=dummy passphrase"), Vault: quickVault})
	s.must(err)
	defer saver.Close()
	provider, err := saver.Providers.Find(t.Context(), "fake", "")
	s.must(err)
	s.must(saver.Providers.Save(t.Context(), provider, endpoint.Credentials{Key: dummyKey}))
	s.startGoal("")
	s.goalRests(texts{"reason": "vault_locked"})
	s.play(row{"POST /vault/unlock", `{"passphrase":"dummy passphrase"}`, nil})
	s.goalRests(texts{"state": "completed"})
}

func TestQuestionOfAGoalThatWasAbandonedOrTakenBackLeavesTheInbox(t *testing.T) {
	s := goalsReady(t, "ask", writing("one.txt", "1"), writing("two.txt", "2"))
	s.automate(object{"goal": object{}})
	s.runsTo(ends("parked", "approval"))
	s.play(
		row{"GET /inbox", "", texts{"items.#": "1"}},
		row{"POST /goals/$JOB/abandon", "", texts{"actions": `["delete"]`}},
		row{"GET /inbox", "", texts{"items.#": "0"}},
		row{"POST /goals/$JOB/back", `{"checkpoint":0}`, fails("wrong_state")},
		row{"GET /goals/$JOB", "", texts{"state": "abandoned"}},
	)
	s.runsTo(ends("parked", "approval"))
	s.play(
		row{"POST /goals/$JOB/back", `{"checkpoint":0}`, nil},
		row{"GET /inbox", "", texts{"items.#": "0"}},
		row{"GET /goals/$JOB", "", texts{"state": "paused"}},
	)
}

func TestGroupOfAttemptsIsOneGoalInTheAPI(t *testing.T) {
	s := goalsReady(t, "auto", turn{Text: "half", Hang: true}, turn{Text: "half", Hang: true})
	s.play(row{"POST /goals", newGoal + `,"attempts":2,"attempt_models":[{},{},{}]}`, fails("invalid_goal")})
	s.startGoal(`,"attempt_models":[{"model":"north"},{"model":"south"}],"budget":{"tokens":50000}`)
	for first := s.until("delta").Get("conversation").Str; s.until("delta").Get("conversation").Str == first; {
		continue // until the other attempt has its reply too
	}
	s.play(
		row{"GET /goals", "", texts{"items.#.id": `["$ID"]`, "items.0.group.attempts": `["$ID-1","$ID-2"]`, "items.0.working": "true"}},
		row{"POST /goals/$ID-1/pause", "", texts{"state": "paused", "attempt.group": "$ID"}},
		row{"POST /goals/$ID/resume", `{"message":"One is at work, so neither gets this."}`, fails("wrong_state")},
		row{"POST /goals/$ID-2/top-up", `{"tokens":1000}`, nil},
		row{"POST /goals/$ID/discard", "", fails("wrong_state")},
		row{"POST /goals/$ID/pause", "", texts{"working": "false", "attempts.#.budget.tokens": "[51000,51000]", "attempts.#.guidance": "[[],[]]"}},
		row{"GET /goals?state=active", "", texts{"items.#": "0"}},
		row{"GET /goals/$ID/diff", "", fails("wrong_state")},
		row{"GET /goals/$ID-3", "", fails("not_found")},
		row{"POST /goals/$ID-1/discard", "", nil},
		row{"DELETE /conversations/$ID-1", "", fails("wrong_state")},
	)
	s.model.Add(writing("done.txt", "yes\n"), finishing())
	s.play(row{"POST /goals/$ID/resume", `{"settings":{"model":"north","approval":"edits"}}`, nil})
	s.goalRests(texts{"state": "completed", "group.winner": "$ID-2", "attempts.1.settings.model": "south", "receipt.passed": "true"})
	s.play(
		row{"POST /goals/$ID/apply", `{}`, texts{"files": `["done.txt"]`, "goal.id": "$ID-2"}},
		row{"DELETE /goals/$ID", "", nil},
		row{"GET /conversations", "", texts{"items.#": "0"}},
	)
}
