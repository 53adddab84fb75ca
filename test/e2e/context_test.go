//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ambit/internal/modeltest"
)

func TestThePlanIsShownAndAQuestionTakesANumberOrWords(t *testing.T) {
	ask := calls(call("ask_user", args{"question": "Which database?", "choices": []string{"SQLite", "Postgres"}}))
	u := newUser(t, nil,
		calls(call("update_plan", args{"steps": []args{{"text": "look", "status": "completed"}, {"text": "mend\x1b[2J", "status": "doing"}}})),
		ask, calls(call("ask_user", args{"question": "And its name?"})), say("done"))
	s := u.terminal(u.runArgs("--trust", "go")...)
	s.expect("[x] look", "[>] mend", "Which database?", "Type a number").keys("2\r").expect("Your answer").keys("주문\r").end(0, 0)
	lacks(t, s.shown, "\x1b[2J")
	u.results("1 of 2 done", "answers: Postgres", "answers: 주문")

	u.model.Add(ask, say("done"))
	u.run("alone").want(0)
	u.results("Nobody is there")
}

func TestCompactingByHandCarriesOverToALaterProcess(t *testing.T) {
	u := newUser(t, files{"big.txt": strings.Repeat("filler line\n", 900)}, calls(read("big.txt")), say("It is filler."), say("NOTES: big.txt is filler"), say("done"))
	u.run("--trust", "what is in big.txt?").want(0)
	u.run("--resume", "last", "/compact the file names").want(0, "Compacted the conversation")
	contains(t, string(u.lastRequest().Body), "the file names", "filler line")
	u.run("--resume", "last", "thanks").want(0)
	contains(t, string(u.lastRequest().Body), "what is in big.txt?", "NOTES: big.txt is filler", "thanks")
	lacks(t, string(u.lastRequest().Body), "filler line")
	u.ambit("history", "show", "last").want(0, "big.txt", "It is filler.", "Compacted")
}

func TestABudgetInMoneyNeedsAPriceAndStopsTheRun(t *testing.T) {
	u := newUser(t, nil)
	u.run("--trust", "--max-cost", "1", "go").want(2, "ambit price set responses "+modeltest.Model)
	u.ambit("price", "set", "responses", modeltest.Model, "--input", "-1", "--output", "1").want(2, "zero or more")
	u.ambit("price", "set", "responses", modeltest.Model, "--input", "4", "--output", "0").want(0)
	u.ambit("price").want(0, modeltest.Model, "$4")
	for i := range 3 {
		u.model.Add(turn{Calls: calls(read(fmt.Sprint(i))).Calls, Usage: &usage{Input: 100_000}})
	}
	u.run("--max-cost", "1", "go").want(3, "--max-cost", "$1.2000")
	u.ambit("price", "remove", "responses", modeltest.Model).want(0)
	u.ambit("price", "remove", "responses", modeltest.Model).want(2, "no price is set")
}

func TestNewAndModelChangeTheConversationInPlace(t *testing.T) {
	u := newUser(t, nil, say("one"), say("two"))
	s := u.dumbTerminal("--trust")
	s.prompted().keys("first\r").expect("Tokens")
	s.prompted().keys("/new\r").expect("new conversation")
	s.prompted().keys("/model other-model\r").expect("The model is other-model")
	s.prompted().keys("second\r").expect("Tokens").prompted().keys("/exit\r").end(0, 0)
	contains(t, string(u.lastRequest().Body), "other-model", "second")
	lacks(t, strings.Join(u.lastRequest().UserTexts, "\n"), "first")
}
