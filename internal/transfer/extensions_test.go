package transfer

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/extension"
	"ambit/internal/extension/hook"
	"ambit/internal/store"
	"ambit/internal/testenv"
)

const dummyKey = "dummy-key-0123456789"

func skillText(name, body string) string {
	return "---\nname: " + name + "\ndescription: Use it\n---\n" + body + "\n"
}

// furnish gives a home one of each extension and service.
func furnish(t *testing.T, h Home) {
	t.Helper()
	ctx, s := t.Context(), h.Store
	h.Masker.Add(dummyKey)
	testenv.Write(t, h.Library.Data, map[string]string{"memory.md": "Likes tea.\nThe key is " + dummyKey + "\n", "AGENTS.md": "Be brief.\n"})
	testenv.Write(t, h.Library.Home, map[string]string{
		".agents/AGENTS.md": "@more.md\n", ".agents/more.md": "Write in Korean.\n",
		".agents/skills/tidy/SKILL.md": skillText("tidy", "Theirs."), ".agents/skills/tidy/bin/run": "echo tidy\n", ".agents/skills/tidy/.env": "A=hidden-value\n",
		".agents/skills/leaky/SKILL.md": skillText("leaky", dummyKey),
		".agents/commands/git/ship.md":  "Ship it.\n", ".agents/agents/scout.md": skillText("scout", "Look."),
		".assistant/hooks.json": `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"echo done"}]}]}}`,
	})
	must(t, os.Chmod(filepath.Join(h.Library.Home, ".agents/skills/tidy/bin/run"), 0o755),
		s.SetOptOut(ctx, "", store.DisabledSkill, "tidy", true), s.SaveRoots(ctx, `{"skills":["~/.other/skills"]}`),
		s.SaveMCPServer(ctx, store.MCPServer{Name: "plain", Definition: `{"command":"serve","args":["--all"]}`}),
		s.SaveMCPServer(ctx, store.MCPServer{Name: "keyed", Definition: `{"url":"https://mcp.example","headers":{"Authorization":"••••"}}`, Sealed: true}),
		s.SaveConnection(ctx, store.Connection{Name: "solana", Account: store.Account{Name: "wallet1"}, ReadOnly: true, OnlyCopy: true}, "connected"),
		s.SetNoticeChannels(ctx, store.NoticeChannels{Desktop: true, WebhookHost: "hooks.example"}),
		s.UpdateLanguageServers(ctx, "added", func(l *store.LanguageServers) error {
			l.Own = []store.LanguageServer{{Name: "zls", Argv: []string{"zls"}, Extensions: []string{".zig"}}}
			return nil
		}))
}

func names(items []Item) string {
	var all []string
	for _, item := range items {
		all = append(all, item.Kind+":"+filepath.Base(item.Name))
	}
	return strings.Join(all, " ")
}

func TestExtensionsArriveInTheDataFolderAndNothingRunsUnasked(t *testing.T) {
	t.Parallel()
	export, _ := fullExport(t)
	ctx, h := t.Context(), newHome(t)
	empty := exportOf(t, h)
	preview, err := h.Import(ctx, strings.NewReader(export), ImportOptions{DryRun: true})
	if err != nil || exportOf(t, h) != empty || strings.Contains(export, dummyKey) {
		t.Fatalf("the preview changed something, or the export holds a key: %v", err)
	}
	for want, got := range map[string][]Item{
		"setting:theme=dark setting:desktop_notices memory:memory.md instructions:AGENTS.md instructions:AGENTS.md skill:tidy " +
			"command:ship.md agent:scout.md hooks:hooks.json switched_off:tidy": preview.Added,
		"relay:relay.example connection:solana · wallet1 · read-only webhook:hooks.example search:brave provider:work provider:extra mcp:keyed": preview.SignIn,
		"wallet:wallet1 file:.env skill:leaky file:files": preview.LeftOut,
	} {
		if names(got) != want {
			t.Errorf("previewed %s\nwant      %s", names(got), want)
		}
	}
	_, err = h.Import(ctx, strings.NewReader(export), ImportOptions{})
	must(t, err)
	skill, err := h.Library.Skill(ctx, "tidy")
	must(t, err)
	script, err := os.Stat(filepath.Join(skill.Dir, "bin/run"))
	must(t, err)
	instructions, _ := h.Library.Instructions()
	remembered, _ := h.memory().PromptText()
	if !skill.Disabled || script.Mode()&0o100 == 0 || len(instructions) != 2 || instructions[1].Text != "Write in Korean." || remembered != "Likes tea.\nThe key is ••••" {
		t.Errorf("got %+v, %v, %+v, %q", skill, script.Mode(), instructions, remembered)
	}
	if written, _ := os.ReadDir(h.Library.Home); len(written) > 0 {
		t.Errorf("wrote %v outside the data folder", written)
	}
	hooks, _ := hook.Load(h.Library)
	trustState, err := h.Library.TrustStates(ctx)
	must(t, err)
	servers, _ := h.MCP.Servers(ctx, "")
	language, _ := h.Store.LanguageServers(ctx)
	if len(hooks) != 1 || trustState(hooks[0].Runnable) != extension.Unreviewed || len(servers)+len(language.Own) > 0 {
		t.Errorf("would run %+v, %+v, %+v", hooks, servers, language)
	}

	_, err = h.Import(ctx, strings.NewReader(export), ImportOptions{Permissions: true})
	must(t, err)
	if servers, _ = h.MCP.Servers(ctx, ""); len(servers) != 2 || servers[0].Usable() || !servers[1].Usable() {
		t.Errorf("want only the server that lacks no secret to be on: %+v", servers)
	}
	// What was imported moves on with the next export.
	next, err := newHome(t).Import(ctx, strings.NewReader(exportOf(t, h)), ImportOptions{DryRun: true})
	if err != nil || !slices.Equal(next.Added, preview.Added) {
		t.Errorf("the next move brings %s: %v", names(next.Added), err)
	}
}

func TestWhatIsHereStaysAndIsNamed(t *testing.T) {
	t.Parallel()
	export, _ := fullExport(t)
	ctx, h := t.Context(), newHome(t)
	testenv.Write(t, h.Library.Data, map[string]string{"memory.md": "Lives in Seoul.\nLikes tea.\n", "AGENTS.md": "Ours.\n"})
	testenv.Write(t, h.Library.Home, map[string]string{".agents/skills/renamed/SKILL.md": skillText("tidy", "Ours.")})
	must(t, h.Store.SaveMCPServer(ctx, store.MCPServer{Name: "plain", Definition: `{"command":"ours"}`}))
	report, err := h.Import(ctx, strings.NewReader(export), ImportOptions{Permissions: true})
	must(t, err)
	skill, _ := h.Library.Skill(ctx, "tidy")
	server, _ := h.MCP.Server(ctx, "", "plain")
	if names(report.Kept) != "instructions:AGENTS.md skill:tidy mcp:plain" || skill.Disabled || !strings.Contains(skill.Body, "Ours.") || server.Definition.Command != "ours" {
		t.Errorf("kept %s: %+v, %+v", names(report.Kept), skill, server)
	}
	if text := testenv.Read(t, h.Library.Data, "memory.md") + testenv.Read(t, h.Library.Data, "AGENTS.md"); text != "Lives in Seoul.\nLikes tea.\nThe key is ••••\nOurs.\n" {
		t.Errorf("the memory and the instructions are %q", text)
	}
}

func exportWith(p extension.Portable) *strings.Reader {
	encoded, _ := json.Marshal(line{Extension: &p})
	return strings.NewReader(`{"ambit_export":2}` + string(encoded) + `{"end":true}`)
}

func TestAnImportWritesNowhereElse(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	one := []extension.PortableFile{{Content: []byte("text")}}
	skill := func(name, path string) extension.Portable {
		return extension.Portable{Kind: "skill", Name: name, Files: []extension.PortableFile{{Path: "SKILL.md", Content: []byte(skillText("tidy", ""))}, {Path: path}}}
	}
	for _, p := range []extension.Portable{
		skill("tidy", "../../../../ambit.db"), skill("tidy", "/outside"), skill("tidy", `..\outside`), skill("tidy", ".git/config"), skill("..", "a"), skill("other", "a"),
		{Kind: "command", Name: "../../../memory.md", Files: one},
		{Kind: "agent", Name: "run.sh", Files: one},
		{Kind: "instructions", Name: "vault.json", Files: one},
		{Kind: "program", Name: "a.md", Files: one},
		{Kind: "hooks", Name: "hooks.json"},
	} {
		if _, err := h.Import(t.Context(), exportWith(p), ImportOptions{}); !errors.Is(err, ErrBadExport) {
			t.Errorf("%+v: %v", p, err)
		}
	}
	must(t, os.Symlink(h.Library.Home, filepath.Join(h.Library.Data, "imported")))
	_, err := h.Import(t.Context(), exportWith(skill("tidy", "a")), ImportOptions{})
	if written, _ := os.ReadDir(h.Library.Home); err == nil || len(written) > 0 {
		t.Errorf("wrote %v through a link: %v", written, err)
	}
}

func TestPathsThatCannotBeWrittenAreRefusedInThePreview(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	for _, paths := range [][]string{{"a", "a/b"}, {"a/b/c", "A"}, {"a", "A"}, {"skill.md"}, {strings.Repeat("a", 256)}} {
		p := extension.Portable{Kind: "skill", Name: "tidy", Files: []extension.PortableFile{{Path: "SKILL.md", Content: []byte(skillText("tidy", ""))}}}
		for _, path := range paths {
			p.Files = append(p.Files, extension.PortableFile{Path: path})
		}
		if _, err := h.Import(t.Context(), exportWith(p), ImportOptions{DryRun: true}); !errors.Is(err, ErrBadExport) {
			t.Errorf("%v: %v", paths, err)
		}
	}
	two := `{"ambit_export":2}{"extension":{"kind":"command","name":"a.md","files":[{}]}}{"extension":{"kind":"command","name":"A.md/b.md","files":[{}]}}{"end":true}`
	if _, err := h.Import(t.Context(), strings.NewReader(two), ImportOptions{DryRun: true}); !errors.Is(err, ErrBadExport) {
		t.Errorf("two commands: %v", err)
	}
}

func TestASkillWhoseNamesCollideIsLeftOutOfAnExport(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	testenv.Write(t, h.Library.Home, map[string]string{".agents/skills/tidy/SKILL.md": skillText("tidy", ""), ".agents/skills/tidy/a": "", ".agents/skills/tidy/A": ""})
	if files, _ := os.ReadDir(filepath.Join(h.Library.Home, ".agents/skills/tidy")); len(files) < 3 {
		t.Skip("this file system ignores case")
	}
	report, err := newHome(t).Import(t.Context(), strings.NewReader(exportOf(t, h)), ImportOptions{})
	if err != nil || names(report.LeftOut) != "skill:tidy" {
		t.Errorf("reported %+v: %v", report, err)
	}
}
