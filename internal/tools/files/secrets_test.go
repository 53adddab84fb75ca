package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/redact"
	"ambit/internal/workspace/disclosure"
)

const dotEnv = "PORT=8080\nSESSION_KEY=tiny-horse-9\n"

func TestReadingASensitiveFileIsDeclaredUnderAnyName(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{".env": dotEnv, "my\u00a0server.key": "x", ".git/config": "x", ".env.example": "x", "target": "x"})
	c.link("notes", ".env")
	c.link(".env.local", "target")
	for name, want := range map[string][]string{
		".env": {".env"}, "notes": {".env"}, "my server.key": {"my\u00a0server.key"}, ".git/config": {".git/config"}, ".env.local": {"target"}, ".env.example": nil,
	} {
		if got := c.mustPrepare(readCall(name)).Effects.SensitiveReads; !slices.Equal(got, want) {
			t.Errorf("%s declares %q", name, got)
		}
	}
	for _, path := range []string{".", ".env", "notes", ".git"} {
		c.says(searchCall("PORT").with("path", path), "No matches", "sensitive")
	}
}

func TestAReadDoesNotFollowALinkMadeAfterItWasJudged(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{".env": dotEnv, "notes": "x"})
	action := c.mustPrepare(readCall("notes"))
	c.check(os.Remove(filepath.Join(c.dir, "notes")))
	c.link("notes", ".env")
	if result, err := c.run(action); err == nil {
		t.Errorf("got %q", result.Text)
	}
}

func TestAnApprovedReadMasksValuesThereAndElsewhere(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{".env": dotEnv, "log": "got tiny-horse-9\n"})
	shown := c.says(readCall(".env"), "PORT=8080", "!tiny-horse")
	c.says(readCall("log"), "!tiny-horse")
	c.resume()
	c.refuses("SESSION_KEY=[REDACTED-", editCall(".env", "SESSION_KEY=guess", "x"))
	c.do(writeCall(".env", "PORT=9090\nSESSION_KEY="+redact.Placeholders(shown)[0].Placeholder+"\n"))
	c.holds(".env", strings.Replace(dotEnv, "8080", "9090", 1))
	for _, entry := range c.log {
		if text := string(entry.result); strings.Contains(text, "tiny-horse") || strings.Contains(text, ".env") && strings.Contains(text, `"lines"`) {
			t.Errorf("the log holds %s", text)
		}
	}
}

func TestStagingAnEditTellsNothingOfASensitiveFile(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{".env": dotEnv, "target": dotEnv})
	c.link(".env.local", "target")
	for _, name := range []string{".env", ".env.local"} {
		var answers []string
		for _, edits := range [][]string{{"PORT=8", "PORT=9"}, {"PORT=7", "PORT=9"}, {"0", "1"}, {"PORT=8", "x", "x", "PORT=8"}} {
			action, staged, err := c.prepare(editCall(name, edits...))
			c.check(err)
			if got := action.Effects.Files; len(got) != 1 || !got[0].Sensitive || got[0].Diff != "" {
				t.Errorf("%q: the effects are %+v", edits, got)
			}
			_, _, err = c.prepare(editCall(name, edits...), writeCall(name, "x"))
			answers = append(answers, staged[0].Text+err.Error())
		}
		if len(slices.Compact(answers)) != 1 {
			t.Errorf("the answers differ: %q", answers)
		}
	}
	c.refuses("does not fit .env", writeCall("other", "x"), editCall(".env", "PORT=7", "PORT=9"))
	c.lacks("other")
	c.do(editCall(".env", "PORT=8", "PORT=9"))
	c.holds(".env", strings.Replace(dotEnv, "=8", "=9", 1))
}

func TestMovingASensitiveFileDoesNotOpenIt(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{".env": dotEnv, "plain": "x"})
	c.refuses("later reply", moveCall(".env", "open"), editCall("open", "PORT=7", "x"))
	for _, got := range c.mustPrepare(deleteCall("plain"), moveCall(".env", "plain")).Effects.Files {
		if !got.Sensitive || got.Diff != "" {
			t.Errorf("the effects have %+v", got)
		}
	}
}

func TestASecretInAnOrdinaryFileStaysInPlaceAndOutOfSight(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"app.py": "password = \"hunter22\"\nport = 1\n"})
	placeholder := redact.Placeholders(c.says(readCall("app.py"), "!hunter22"))[0].Placeholder
	c.says(searchCall("password"), placeholder)
	c.says(searchCall("hunter"), "No matches")
	c.refuses("cannot be written", writeCall("copy.py", "password = \""+placeholder+"\"\n"))
	c.resume()
	change := editCall("app.py", placeholder+"\"\nport = 1", placeholder+"\"\nport = 2")
	if diff := c.mustPrepare(change).Effects.Files[0].Diff; strings.Contains(diff, "hunter22") || !strings.Contains(diff, "+port = 2") {
		t.Errorf("the diff is %q", diff)
	}
	c.do(change)
	c.holds("app.py", "password = \"hunter22\"\nport = 2\n")
}

func TestAmbitsOwnFolderIsClosedInsideAWorkspace(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"data/ambit/saved": dotEnv, "data/ambit-notes": "PORT"})
	c.config.Home = filepath.Join(c.dir, "data", "ambit")
	c.resume()
	c.says(searchCall("PORT"), "data/ambit-notes:1:", "!saved")
	c.says(call{"list_files", args{}}, "data/ambit/ (sensitive)", "!saved")
	c.refuses("own data folder", readCall("data/ambit/saved"))
	c.refuses("own data folder", searchCall("PORT").with("path", "data/ambit"))
}

func (c *conversation) withDisclosure() {
	c.resume()
	c.config.Disclosure = disclosure.New(filepath.Join(c.TempDir(), "record"), c.config.Masker)
	tools := New(c.config)
	for _, each := range tools {
		c.tools[each.Name] = each
	}
}

func TestCommandsAreShownWhatTheModelWroteAndNoMore(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{".env": dotEnv, "copy": "SESSION_KEY=" + redact.Withheld})
	c.withDisclosure()
	c.do(editCall(".env", "PORT=8080", "PORT=8080\nTITLE=Shop"), writeCall("web/.env", "KEY=mine\n"))
	c.do(editCall(".env", "SESSION_KEY=", "VITE_X="))
	users, made := filepath.Join(c.dir, ".env"), filepath.Join(c.dir, "web", ".env")
	views, err := c.config.Disclosure.Review([]string{users, made})
	c.check(err)
	if got := string(views[users].Content); got != "PORT=8080\nTITLE=Shop\nVITE_X="+redact.Withheld+"\n" || !views[made].Made {
		t.Errorf("commands see %q, and %+v", got, views[made])
	}
	c.refuses("has placeholders", deleteCall(".env"), moveCall("copy", ".env"))
}

func TestAnUnreadEnvFilesValuesAreMaskedInALog(t *testing.T) {
	t.Parallel()
	for _, look := range []call{readCall("logs/app.log"), searchCall("got")} {
		c := begin(t, map[string]string{".env": dotEnv, "logs/app.log": "got tiny-horse-9 on 8080\n"})
		c.withDisclosure()
		c.says(look, "on 8080", "!tiny-horse")
	}
}
