package store

import (
	"slices"
	"strings"
	"testing"
)

func savedRules(t *testing.T, s *Store) (all []string) {
	t.Helper()
	rules, err := s.Rules(t.Context(), "")
	must(t, err)
	for _, rule := range rules {
		all = append(all, rule.Workspace+" "+rule.Encoded)
	}
	return all
}

func TestRulesThatReadTheSameAreOneRule(t *testing.T) {
	t.Parallel()
	const unbound, old, current = `{"pattern":"x"}`, `{"pattern":"x","identity":"old"}`, `{"pattern":"x","identity":"new"}`
	s, ctx := open(t, t.TempDir()), t.Context()
	for _, rule := range []string{"damaged", unbound, old, current} {
		must(t, s.AddRule(ctx, "/a", rule, "x"))
	}
	must(t, s.AddRule(ctx, "/b", old, "x"))
	if got := savedRules(t, s); !slices.Equal(got, []string{"/a damaged", "/a " + current, "/b " + old}) {
		t.Errorf("after adding: %q", got)
	}
	must(t, s.exec(ctx, "INSERT INTO rules (workspace, rule) VALUES ('/a', ?)", unbound)) // as an import can
	must(t, s.RemoveRule(ctx, Rule{Workspace: "/a", Encoded: current}, "x"))
	must(t, s.RemoveRule(ctx, Rule{Workspace: "/a", Encoded: "damaged"}, "damaged"))
	if got := savedRules(t, s); !slices.Equal(got, []string{"/b " + old}) {
		t.Errorf("after removing: %q", got)
	}
}

func TestRemovingRulesReachesGrantsAndKeepsToAWorkspace(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, t.TempDir()), t.Context()
	for _, id := range []string{"a", "b"} {
		must(t, s.AddRule(ctx, "/"+id, "gone", "gone"))
		must(t, s.AddRule(ctx, "/"+id, "kept", "kept"))
		record := AutomationRecord{ID: id, Name: id, Definition: []byte(`{"workspace":"/` + id + `"}`), Grants: []string{"gone", "kept"}}
		must(t, s.AddAutomation(ctx, StoredAutomation{AutomationRecord: record}, nil))
	}
	for _, step := range [][2]string{
		{"/a", "/a kept, /b gone, /b kept, a kept, b gone+kept"},
		{"", "/a kept, /b kept, a kept, b kept"},
	} {
		must(t, s.RemoveRules(ctx, step[0], func(encoded string) (string, bool) { return encoded, encoded == "gone" }))
		left := savedRules(t, s)
		automations, err := s.Automations(ctx)
		must(t, err)
		for _, a := range automations {
			left = append(left, a.ID+" "+strings.Join(a.Grants, "+"))
		}
		if got := strings.Join(left, ", "); got != step[1] {
			t.Errorf("after removing those of %q: %s", step[0], got)
		}
	}
}
