//go:build unix

package e2e

import (
	"slices"
	"strings"
	"testing"

	"ambit/internal/modeltest"
)

func object(reason string, needsUser bool) turn {
	return calls(call(modeltest.ReviewTool, args{"reason": reason, "needs_user": needsUser}))
}

func TestAReviewerWithAFreshContextSendsWorkBack(t *testing.T) {
	u := newUser(t, project(), calls(mend()), calls(finish("Trust me.")), calls(write("notes.txt", "why 42\n")), calls(finish("Done.")))
	u.model.AddReviews(calls(write("answer.txt", "0\n"), argv("touch", "x")), object("the notes are missing", false), calls(read("notes.txt")))
	u.goal("--check", "sh run.sh", "Mend the answer and write notes").want(0, "did not object")
	u.has(files{"answer.txt": "42\n", "notes.txt": "why 42\n", "x": ""})
	contains(t, u.lastRequest().Results[1].Text, "not complete", "the notes are missing")

	reviews := u.model.ReviewRequests()
	contains(t, told(reviews[0]), "Mend the answer and write notes", "-41\n+42", "$ sh run.sh")
	lacks(t, string(reviews[0].Body), "Trust me.")
	if want := []string{"list_files", modeltest.ReviewTool, "read_file", "search"}; !slices.Equal(slices.Sorted(slices.Values(reviews[0].Tools)), want) {
		t.Errorf("the reviewer has %q", reviews[0].Tools)
	}
	if second := reviews[2]; len(second.Results) > 0 || !strings.Contains(told(second), "+why 42") {
		t.Errorf("the second review starts from %+v", second)
	}
}

func TestWorkThatTheReviewerDoesNotClearGoesToTheUser(t *testing.T) {
	t.Parallel()
	again := func(text string) turn { return calls(write("notes.txt", text), finish("Done.")) }
	no := object("special-cased", false)
	for name, c := range map[string]struct {
		turns, reviews []turn
		flags          []string
		want           string
	}{
		"only the user can settle it": {reviews: []turn{object("which answer?", true)}, want: "which answer?"},
		"a third objection":           {turns: []turn{again("1"), again("2")}, reviews: []turn{no, no, no}, want: "special-cased"},
		"the reviewer fails":          {reviews: []turn{{Status: 400, Error: "no such thing"}}, want: "did not finish"},
		"it spends the budget": {
			reviews: []turn{{Calls: []modeltest.Call{read("answer.txt")}, Usage: &usage{Input: 900_000}}}, flags: []string{"--max-tokens", "800000"}, want: "budget ran out",
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, project(), append([]turn{calls(mend()), calls(finish("Done."))}, c.turns...)...)
			u.model.AddReviews(c.reviews...)
			u.goal(slices.Concat(c.flags, []string{"--check", "sh run.sh", "Mend it"})...).want(3, c.want)
			if g := u.lastGoal(); g.Get("reason").Str != "needs_review" {
				t.Errorf("the goal is %s", g)
			}
			u.ambit("goal", "accept").want(0)
		})
	}
}

func TestTheReviewerIsNotAskedAboutFailingChecksOrWhenSwitchedOff(t *testing.T) {
	u := newUser(t, project(), calls(finish("Done.")), calls(call("block_goal", args{"reason": "stuck"})), calls(mend()), calls(finish("Done.")))
	u.goal("--check", "sh run.sh", "Mend it").want(3)
	u.goal("--no-reviewer", "--check", "sh run.sh", "Mend it").want(0)
	if asked := len(u.model.ReviewRequests()); asked > 0 {
		t.Errorf("it was asked %d times", asked)
	}
}
