//go:build unix

package e2e

import (
	"net/url"
	"strings"
	"testing"

	"ambit/internal/connect/mcp/mcptest"
	"ambit/internal/testenv"
)

func TestRulesAndGrantsGoWithTheirServerOrConnection(t *testing.T) {
	t.Parallel()
	addOwn := func(u *user) { u.ambit("mcp", "add", "notes", mcptest.NewSite(u.T, "plain", false).URL).want(0) }
	declare := func(u *user) {
		testenv.Write(u, u.dir, files{".mcp.json": encode(args{"mcpServers": args{"notes": args{"command": "notes-server"}}})})
		u.ambit("hooks", "trust", u.hookHashes()[0]).want(0)
	}
	connect := func(u *user) { u.inSlack() }
	// A removal is a command, or a route of the API.
	for removal, c := range map[string]struct {
		add  func(*user)
		rule string
	}{
		"mcp remove notes":          {addOwn, "mcp:notes/echo"},
		"DELETE /mcp/servers/notes": {addOwn, "mcp:notes/*"},
		"mcp distrust notes":        {declare, "mcp:notes/echo"},
		"hooks decline HASH":        {declare, "mcp:notes/echo"},
		"connect remove slack":      {connect, "post:slack_post/#help"},
		"DELETE /connections/slack": {connect, "post:slack_post/#help"},
	} {
		t.Run(removal, func(t *testing.T) {
			const kept = "mcp:notes2/echo"
			u := newUser(t, nil)
			u.withAutomation("--grant", c.rule, "--grant", kept)
			c.add(u)
			u.ambit("rules", "add", c.rule, kept).want(0)
			if hashes := u.hookHashes(); len(hashes) > 0 {
				removal = strings.Replace(removal, "HASH", hashes[0], 1)
			}
			if strings.HasPrefix(removal, "DELETE") {
				lacks(t, u.signedIn().call(removal, "").Raw, `"code"`)
			} else {
				u.ambit(strings.Fields(removal)...).want(0)
			}
			lacks(t, u.ambit("rules").want(0, kept).stdout, c.rule)
			lacks(t, u.ambit("automation", "show", "job").want(0, kept).stdout, c.rule)
			u.ambit("automation", "notices").want(0, "“job”")
			u.ambit("audit").want(0, "rule removed: "+c.rule, "lost the grants "+c.rule)
		})
	}
}

func TestWhatWasRewoundIsNeitherExportedNorShown(t *testing.T) {
	u := newUser(t, nil, say("First answer."), say("Dropped answer."), say("Last answer."))
	u.run("First question").want(0)
	u.run("--resume", "last", "Dropped question").want(0)
	w := u.signedIn()
	conversation := "/conversations/" + w.call("GET /conversations", "").Get("items.0.id").Str
	latest := w.call("GET "+conversation+"/events?types=user_message", "").Get("items.0.seq").Int()
	w.call("POST "+conversation+"/rewind", encode(args{"seq": latest, "what": "conversation"}))
	u.run("--resume", "last", "Last question").want(0)
	for _, command := range []string{"export", "show"} {
		lacks(t, u.ambit("history", command).want(0, "First question", "First answer.", "Last question", "Last answer.").stdout, "Dropped")
	}
	if markdown := u.ambit("history", "export").stdout; strings.Count(markdown, "## Run") != 2 {
		t.Errorf("the export has other than two runs:\n%s", markdown)
	}
	u.ambit("history", "export", "--format", "json").want(0, "Dropped answer.", `"rewound"`)
}

func TestADeletedConversationLeavesOnlyChangesThatCanBeUndone(t *testing.T) {
	t.Parallel()
	const words = "confidential"
	for name, begin := range map[string]func(*user){
		"a run":  func(u *user) { u.run("--trust", "--approve", "auto", "--allow", "memory", "A "+words+" task").want(0) },
		"a goal": func(u *user) { u.goal("--allow", "memory", "--check", "true", "A "+words+" task").want(0) },
		"an automation": func(u *user) {
			u.withAutomation("--approve", "auto", "--grant", "memory")
			u.ambit("automation", "run", "job").want(0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, files{"a.txt": "old"}, calls(remember("", "tea")), calls(edit("a.txt", "old", "new")), calls(script("echo made >b.txt # "+words)),
				turn{Do: func(r request) turn {
					reply := done().Do(r)
					reply.Text = "A " + words + " answer."
					return reply
				}})
			u.needSandbox()
			begin(u)
			u.has(files{"a.txt": "new", "b.txt": "made\n"})
			w := u.signedIn()
			changes := "GET /changes?workspace=" + url.QueryEscape(u.dir)
			if refusal := w.call("DELETE /conversations/"+w.call(changes, "").Get("items.0.conversation").Str, ""); refusal.Raw != "" {
				t.Fatal(refusal.Raw)
			}
			u.storedNowhere(words)
			u.ambit("changes").want(0, "untitled")
			u.ambit("undo").want(0)
			u.has(files{"a.txt": "old", "b.txt": ""})
		})
	}
}
