//go:build linux

package e2e

import (
	"testing"

	"ambit/internal/testenv"
)

func TestABuildKeepsItsSettingsAndTheSecretsStayOutOfTheLog(t *testing.T) {
	const secret = "k7Tq92LmZx41vB"
	u := newUser(t, files{".gitignore": ".env\n*.log\n"})
	u.needSandbox()
	testenv.Write(t, u.dir, files{".env": "PORT=4000\nVITE_APP_TITLE=Shop\nPAYMENTS=" + secret + "\n", "app.log": "charged with " + secret + "\n"})
	u.model.Add(calls(read("app.log")), calls(script(`. ./.env; echo "$VITE_APP_TITLE on $PORT"`)), say("built"))
	u.run("--trust", "--approve", "auto", "build").want(0, "placeholders for PAYMENTS")
	u.results("charged with [REDACTED-", "Shop on 4000")
	u.storedNowhere(secret)
}

func TestTheModelCanReadItsOwnTestLiteralsAlsoAfterAResume(t *testing.T) {
	u := newUser(t, files{"config.py": `password = "users22"` + "\n"})
	u.model.Add(calls(write("login_test.py", `password = "hunter22"`+"\n")), say("written"))
	u.run("--trust", "--approve", "edits", "add a test").want(0)
	u.model.Add(calls(read("login_test.py"), read("config.py")), say("read"))
	u.run("--resume", "last", "look again").want(0)
	u.results("Created", `"hunter22"`, "[REDACTED-")
}

func TestAnAttachedCopyOfAnEnvValueIsMaskedFromTheStart(t *testing.T) {
	const top, nested = "q8Zr2LmV5xT9bN4kW7cH", "pD6sJ3fY0gAeU1hK5wRz"
	u := newUser(t, files{"api/crash.log": "rejected " + top + " and " + nested + " on port 4817\n"}, say("Seen."), say("Seen."))
	testenv.Write(t, u.dir, files{".env": "PORT=4817\nAPP_TOKEN=" + top + "\n", "api/.env": "DB_PASSWORD=" + nested + "\n"})
	u.run("--trust", "--attach", "api/crash.log", "why?").want(0)
	contains(t, told(u.lastRequest()), "rejected [REDACTED-", "on port 4817")
	lacks(t, told(u.lastRequest()), top, nested)
	u.pipe("piped "+top, u.runArgs("--trust", "why?")...).want(0)
	contains(t, told(u.lastRequest()), "piped [REDACTED-")
	u.storedNowhere(top)
}
