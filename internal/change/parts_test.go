package change

import "testing"

func TestConversationWithOneRunNamesThatRun(t *testing.T) {
	t.Parallel()
	f := plain(t, nil)
	conversation := Selection{Run: origin("").Conversation}
	f.edit("first", "a", "1")
	equal(t, "restored", f.undo(conversation).Restored, []string{"a"})
	f.edit("second", "b", "1")
	_, err := f.Undo(t.Context(), conversation)
	mentions(t, err, "2 runs")
}
