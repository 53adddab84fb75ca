//go:build unix

package e2e

import "testing"

func TestShellsAndMistakesLearnTheChoices(t *testing.T) {
	u := newUser(t, files{})
	u.ambit("__complete", "goal", "run", "--approve", "").want(0, "edits\n")
	u.ambit("__complete", "provider", "add", "anth").want(0, "anthropic\n")
	u.ambit("provider", "add").want(2, "anthropic")
	u.ambit("version").want(2, "ambit --version")
}
