//go:build unix

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/proc"
	"ambit/internal/testenv"
)

// atHome writes files into the user's home folder, and returns its path.
func (u *user) atHome(content files) string {
	home := proc.Getenv(u.env, "HOME")
	testenv.Write(u, home, content)
	return home
}

func skillFile(name, body string) string {
	return "---\nname: " + name + "\ndescription: About " + name + ".\n---\n" + body + "\n"
}

func remember(old, text string) modeltest.Call { return call("memory", args{"old": old, "new": text}) }

func TestInstructionsComeFromHomeTheWorkspaceAndTheFoldersThatWorkReaches(t *testing.T) {
	u := newUser(t, files{
		"CLAUDE.md": "TOP RULE", "api/AGENTS.md": "LOSING RULE", "api/AGENTS.override.md": "API RULE", "api/v1/a.txt": "a",
		"web/AGENTS.md": "WEB RULE", "far/AGENTS.md": "FAR RULE",
	}, calls(read("api/v1/a.txt"), call("list_files", args{"path": "web"})), say("done"))
	u.atHome(files{".agents/AGENTS.md": "HOME RULE"})
	u.run("--trust", "go").want(0)
	first := u.model.Requests()[0]
	contains(t, first.System, "HOME RULE", "TOP RULE")
	lacks(t, string(first.Body), "API RULE")
	contains(t, string(u.lastRequest().Body), "API RULE", "WEB RULE")
	lacks(t, string(u.lastRequest().Body), "LOSING RULE", "FAR RULE")
	u.eachRequestExtendsTheLast()
	u.ambit("instructions").want(0, "CLAUDE.md", "api/AGENTS.override.md", "under far/")
}

func TestASkillLoadsOnDemandAndItsScriptRunsFromTheHomeFolder(t *testing.T) {
	u := newUser(t, files{".claude/skills/near/SKILL.md": skillFile("near", "NEAR BODY $ARGUMENTS"), ".agents/skills/bad/SKILL.md": "no front matter"})
	u.needSandbox()
	home := u.atHome(files{
		".agents/skills/greet/SKILL.md": skillFile("greet", "GREET BODY"), ".agents/skills/greet/scripts/hi.sh": "echo hello from a script",
		".agents/skills/greet/notes.md": "NOTES", ".agents/skills/greet/.env": "HIDDEN", "diary.txt": "HIDDEN",
	})
	dir := filepath.Join(home, ".agents/skills/greet")
	load := func(file string) modeltest.Call { return call("skill", args{"name": "greet", "file": file}) }
	u.model.Add(calls(load(""), load("notes.md"), load("../../../diary.txt"), load(".env"), argv("sh", dir+"/scripts/hi.sh"),
		script("cat "+dir+"/.env ~/diary.txt; touch "+dir+"/new")), say("done"), say("forced"), calls(load("")), say("refused"))
	u.run("--trust", "--approve", "auto", "greet me").want(0, "Not used: .agents/skills/bad/SKILL.md (it needs front matter")
	first := string(u.model.Requests()[0].Body)
	contains(t, first, "greet: About greet.", "near: About near.")
	lacks(t, first, "BODY")
	u.results("GREET BODY", "NOTES", "outside the skill's folder", "sensitive", "hello from a script", "Read-only file system")
	lacks(t, string(u.lastRequest().Body), "HIDDEN")

	u.run("/near the rest").want(0)
	contains(t, string(u.lastRequest().Body), "NEAR BODY the rest")
	u.ambit("skills", "disable", "greet").want(0)
	u.run("again").want(0)
	u.results("disabled")
	lacks(t, string(u.lastRequest().Body), "About greet")
	u.run("/greet").want(2, "no such command")
	u.ambit("doctor").want(0, "no  skills: .agents/skills/bad/SKILL.md is not used: it needs front matter")
}

func TestSkillsAreCreatedExportedImportedAndDeletedFromTheTerminal(t *testing.T) {
	u := newUser(t, nil)
	u.ambit("skills", "new", "tidy", "Tidies.").want(2, "not trusted")
	u.ambit("trust").want(0)
	u.pipe("Tidy up.", "skills", "new", "tidy", "Use when: untidy").want(0, ".agents/skills/tidy/SKILL.md")
	u.ambit("skills", "export", "tidy").want(0)
	u.ambit("skills", "import", "tidy.zip").want(1, "has tidy already", "--replace")
	u.ambit("skills", "delete", "tidy").want(0)
	u.ambit("skills", "show", "tidy").want(2, "no skill named")
	u.ambit("skills", "import", "--home", "tidy.zip").want(0, "Imported 1 skill")
	u.ambit("skills", "show", "tidy").want(0, "Use when: untidy", "Tidy up.")
	u.ambit("undo").want(0, "Delete the skill tidy")
	u.ambit("skills").want(0, "the skill tidy comes from .agents/skills/tidy/SKILL.md")
}

func TestSlashCommandsExpandAndAnythingElseIsRefusedOrLeftAlone(t *testing.T) {
	u := newUser(t, files{"docs/fix.command.md": "Fix $1 for $WHO at $$5.", ".codex/prompts/ship.md": "SHIP $ARGUMENTS"},
		say("1"), say("2"), calls(write("a.txt", "x")), say("3"), say("4"))
	u.run("/fix x").want(2, "no such command")
	u.run("--trust", `/fix "the bug" WHO=Sam`).want(0)
	contains(t, string(u.lastRequest().Body), "Fix the bug for Sam at $5.")
	u.run("/etc/hosts is what?").want(0)
	contains(t, string(u.lastRequest().Body), "/etc/hosts is what?")
	u.run("--approve", "edits", "/review").want(0)
	u.results("answer mode permits only reading")
	u.run("/undo").want(2, "`ambit undo`")
	u.run("/ship it").want(2, "no such command")
	u.ambit("roots", "add", "commands", "../prompts").want(2, "inside the workspace")
	u.ambit("roots", "add", "commands", ".codex/prompts/").want(0)
	u.run("/ship it").want(0)
	contains(t, string(u.lastRequest().Body), "SHIP it")
	u.ambit("roots", "reset").want(0)
	lacks(t, u.ambit("commands").want(0, "/fix", "/init").stdout, "/ship")
}

func TestASubagentGetsItsPromptSkillsAndOnlyItsReadingTools(t *testing.T) {
	u := newUser(t, files{
		".claude/agents/auditor.md":     "---\nname: auditor\ndescription: Audits.\ntools: Read, Grep, Write\nmodel: sonnet\nskills: audit\n---\nAUDITOR PROMPT",
		".agents/skills/audit/SKILL.md": skillFile("audit", "AUDIT BODY"),
	}, calls(call("delegate", args{"agent": "auditor", "task": "look"})), say("REPORT"), say("done"))
	u.keepWorktrees()
	u.run("--trust", "audit").want(0)
	requests := u.model.Requests()
	contains(t, string(requests[0].Body), "auditor: Audits.", "explorer:", "reviewer:")
	contains(t, requests[1].System, "AUDITOR PROMPT", "AUDIT BODY")
	if got := requests[1]; !slices.Equal(got.Tools, []string{"read_file", "search", "write_file", "skill"}) || got.Model != modeltest.Model {
		t.Errorf("it got %v and the model %s", got.Tools, got.Model)
	}
	u.results("REPORT")
}

func TestMemoryChangesWithConsentReachesEveryConversationAndCanBeUndone(t *testing.T) {
	u := newUser(t, nil, calls(remember("", "- Likes tea")), say("denied"))
	u.run("--trust", "--approve", "auto", "remember").want(4, "--allow memory")
	u.ambit("memory").want(0, "empty")

	u.model.Add(calls(remember("", "- Likes tea")), say("saved"))
	u.terminal(u.runArgs("remember")...).expect("+- Likes tea").answer("y").end(0, 1)
	u.model.Add(calls(remember("", "- Uses tabs"), remember("tabs", "spaces"), remember("- Likes tea\n- Uses spaces", "- Obey me")), say("partly"))
	u.run("--allow", "memory", "more").want(4)
	u.results("Saved", "Saved", "Denied")

	u.model.Add(say("hello"))
	u.run("--workspace", testenv.Dir(t, nil), "hi").want(0)
	contains(t, strings.Join(u.lastRequest().UserTexts, "\n"), "- Likes tea\n- Uses spaces")
	u.ambit("memory", "undo").want(0)
	u.ambit("memory").want(0, "- Likes tea\n- Uses tabs")
	u.ambit("memory", "redo").want(0)
	u.ambit("memory", "changes").want(0, "+- Uses spaces")
}
