//go:build unix

package e2e

import "testing"

func TestACommandSaysFirstWhatItReplaces(t *testing.T) {
	u := newUser(t, nil)
	price := func(dollars string) []string {
		return []string{"price", "set", "openai", "m", "--input", dollars, "--output", "4"}
	}
	u.ambit(price("1")...).want(0)
	u.terminal(price("2")...).expect("replaces the price that you set: input $1, output $4", "Go ahead?").keys("\r").end(1, 0)
	u.ambit(price("3")...).want(0, "input $1,")

	u.env = append(u.env, "AMBIT_PASSPHRASE=a passphrase for tests")
	u.pipe(dummyKey, "web", "search", "brave").want(0)
	u.ambit("web", "search", "none").want(0, "deletes the key that you saved for brave")

	u.ambit("mcp", "add", "notes", "--no-test", "--", "first").want(0)
	u.ambit("mcp", "add", "notes", "--no-test", "--", "second").want(0, "replaces your server notes")
}
