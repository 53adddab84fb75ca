package change

import "testing"

func TestAMovedFileGoesBackAfterItWasTouchedAndRestored(t *testing.T) {
	eachWay(t, func(t *testing.T, open func(testing.TB, map[string]string) *fixture) {
		f := open(t, map[string]string{"a": "1"})
		before, p := f.picture(), NewProposal(f.Journal)
		must(t, p.Move("a", "b"))
		must(t, f.Apply(t.Context(), origin("first"), p))
		f.command("first", "touch -c -t 202001010000 b")
		f.command("second", "echo 2 > b")
		f.undo(Selection{})
		equal(t, "conflicts", f.undo(Selection{}).Conflicts, nil)
		f.looksLike(before)
	})
}
