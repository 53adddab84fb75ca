package hook

import "testing"

func TestAHookSeesTypedTextAsTheCommand(t *testing.T) {
	t.Parallel()
	if got := toolInput(Call{Arguments: `{"terminal_id": 1, "stdin": "git push\n"}`}, "")["command"]; got != "git push\n" {
		t.Errorf("got %q", got)
	}
}
