package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/testenv"
)

func TestAHomeMovesByExportAndImport(t *testing.T) {
	u := newUser(t, nil, say("Noted."))
	u.needSandbox()
	old := testenv.Dir(t, files{".agents/skills/greet/SKILL.md": "---\ndescription: Greets\n---\nRun hello.sh\n", ".agents/skills/greet/hello.sh": "echo hello from $((1+1))\n"})
	u.env = append(u.env, "HOME="+old)
	u.run("--trust", "We chose blue").want(0)
	testenv.Write(t, u.home, files{"memory.md": "Likes tea.\n"})
	file := filepath.Join(testenv.Dir(t, nil), "ambit.jsonl")
	u.ambit("export", file).want(0)
	contains(t, u.ambit("export", file).want(1).stderr, "exists already")

	must(t, os.RemoveAll(u.home))
	must(t, os.RemoveAll(filepath.Join(old, ".agents")))
	contains(t, u.ambit("import", "--dry-run", file).want(0).stdout, "New conversations: 1", "skill  greet", "memory  memory.md", "trust  ")
	lacks(t, u.ambit("history").want(0).stdout, "We chose blue")
	contains(t, u.ambit("import", file).want(0).stdout, "without the permissions")
	lacks(t, u.ambit("trust", "list").want(0).stdout, u.dir)
	contains(t, u.ambit("history").want(0).stdout, "We chose blue")

	// Of the data folder, a command sees the imported skill and nothing else.
	skill := filepath.Join(u.home, "imported/.agents/skills/greet")
	u.model.Add(calls(script("sh "+skill+"/hello.sh; cat "+u.home+"/memory.md")), say("Done."))
	u.run("--trust", "--approve", "auto", "Greet me").want(0)
	contains(t, told(u.lastRequest()), "Likes tea.", "greet: Greets")
	u.results("hello from 2")
	lacks(t, u.lastRequest().Results[0].Text, "Likes tea.")
}
