package extension_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/extension/extensiontest"
	"ambit/internal/testenv"
)

type files = map[string]string

const cleanSkill = "---\nname: tidy\ndescription: Tidies files.\n---\nFirst.\nSecond.\n"

func TestASkillAsPeopleSaveOrTypeItLoadsLikeACleanOne(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanSkill)
	changed := func(old, replacement string) string { return strings.ReplaceAll(cleanSkill, old, replacement) }
	l := extensiontest.Library(t, nil)
	for _, content := range []string{
		"\ufeff" + cleanSkill, wide, "\n\n" + cleanSkill, changed("\n", "\r\n"), changed("\n", "\r"), changed("\n", " \t\n"), changed(": ", ":\t"), changed(": ", ":"),
		changed("name:", "Name :"), changed("name: tidy\n", ""), changed("Tidies files.", `"Tidies files."`), changed("Tidies files.", "“Tidies files.”"),
		changed("Tidies files.", ">\n  Tidies\n  files."), changed("Tidies files.", "Tidies\n\tfiles."), changed("name:", "# note\nmetadata:\n  name: other\nname:"),
	} {
		testenv.Write(t, l.Workspace.Dir(), files{".agents/skills/tidy/SKILL.md": content})
		skills, problems := l.Skills(t.Context())
		if len(skills) != 1 || len(problems) > 0 || skills[0].Name != "tidy" || skills[0].Description != "Tidies files." || skills[0].Body != "First.\nSecond." {
			t.Errorf("%q gave %+v, %v", content, skills, problems)
		}
	}
}

func TestWhatCannotBeReadIsNamedAndTheRestLoads(t *testing.T) {
	l := extensiontest.Library(t, files{
		".agents/skills/tidy/SKILL.md": cleanSkill, ".agents/skills/open/SKILL.md": "---\nname: open\n", ".agents/skills/binary/SKILL.md": "\x00\x01\x02",
		".agents/skills/large/SKILL.md": cleanSkill + strings.Repeat("x", 300<<10), ".agents/skills/secret/x": "", ".env": "A=b",
	})
	root := filepath.Join(l.Workspace.Dir(), ".agents/skills")
	if err := errors.Join(os.Symlink(testenv.Dir(t, files{"SKILL.md": cleanSkill}), root+"/away"), os.Symlink("../../../.env", root+"/secret/SKILL.md")); err != nil {
		testenv.Missing(t, "symbolic links")
	}
	skills, problems := l.Skills(t.Context())
	if len(skills) != 1 || len(problems) != 5 {
		t.Fatalf("%+v, %v", skills, problems)
	}
	for i, want := range []string{"away is not used: it is a link to a file outside", "not text", "over the limit of 256 KB", "not closed", "sensitive"} {
		if !strings.Contains(problems[i].String(), want) {
			t.Errorf("%q lacks %q", problems[i], want)
		}
	}
}

func TestArgumentsAreFilledInOnce(t *testing.T) {
	l := extensiontest.Library(t, nil)
	for _, c := range []struct{ file, typed, want string }{
		{"$2 then $1", `/c a "b c"`, "b c then a"},
		{"all: $ARGUMENTS", `/C it's  $1`, "all: it's  $1"},
		{"$1 $2", `/c $2 $$`, "$2 $$"},
		{"$FILE in $HOME costs $$1 or $10", `/c FILE="a b"`, "a b in $HOME costs $1 or $10"},
		{"No place.", "/c extra words", "No place.\n\nextra words"},
		{"Only $1.", "/c one two", "Only one.\n\ntwo"},
		{"---\nname: other\n---\nNamed.", "/other", "Named."},
		{"x", "/usr/bin/env is what?", "/usr/bin/env is what?"},
		{"---\nargument-hint: FILE=<path>\n---\n$FILE", "/c", "cannot run /c: it needs FILE=value. It takes: FILE=<path>"},
		{"---\nname: c\n", "/c", "cannot run /c: deep/c.command.md is not used: its front matter is not closed by a line of ---"},
		{"x", "/revew", "cannot run /revew: there is no such command. Did you mean /review?"},
	} {
		testenv.Write(t, l.Workspace.Dir(), files{"deep/c.command.md": c.file})
		commands, problems := l.Commands(t.Context(), nil, func(text string) string { return text })
		got, err := extension.Expand(t.Context(), commands, problems, event.UserMessage{Text: c.typed})
		if err != nil {
			got.Text = err.Error()
		}
		if got.Text != c.want {
			t.Errorf("%q with %q gave %q", c.typed, c.file, got.Text)
		}
	}
}

func TestManyDescriptionsAreCutToFitTheWindow(t *testing.T) {
	var skills []extension.Skill
	for i := range 30 {
		skills = append(skills, extension.Skill{Name: fmt.Sprint("s", i), Description: strings.Repeat("word ", 200), ForModel: true})
	}
	if text := extension.SkillListing(skills, 16_000); len(text) > 4500 || !strings.Contains(text, "- s29: word") {
		t.Errorf("%d bytes: %.200s", len(text), text)
	}
}

func TestAnImportStaysInItsFolderAndLeavesSecretsOut(t *testing.T) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range (files{"x/SKILL.md": cleanSkill, "x/run.sh": "true", "x/.env": "A=b", "x/../../../out.txt": "out"}) {
		header := &zip.FileHeader{Name: name}
		header.SetMode(0o755)
		entry, _ := archive.CreateHeader(header)
		fmt.Fprint(entry, content)
	}
	archive.Close()
	l := extensiontest.Library(t, nil)
	_, left, err := l.ImportSkills(t.Context(), extension.Import{Scope: extension.ScopeWorkspace, Path: "x.zip", Archive: packed.Bytes()})
	skill, _ := l.Skill(t.Context(), "tidy")
	top, _ := os.ReadDir(l.Workspace.Dir())
	if got := fmt.Sprint(skill.Resources(), len(left), len(top), err); got != "[run.sh] 1 1 <nil>" {
		t.Error(got)
	}
}

func TestAnImportReplacesTheSkillOfItsNameAndNoOther(t *testing.T) {
	skill := func(name, description string) string {
		return "---\nname: " + name + "\ndescription: " + description + "\n---\nSteps.\n"
	}
	l := extensiontest.Library(t, files{
		".agents/skills/alpha/SKILL.md": skill("my-alpha", "mine"), ".agents/skills/old/SKILL.md": skill("beta", "mine"),
		"new/alpha/SKILL.md": skill("alpha", "theirs"), "new/beta/SKILL.md": skill("beta", "theirs"),
	})
	in := extension.Import{Scope: extension.ScopeWorkspace, Path: filepath.Join(l.Workspace.Dir(), "new")}
	if _, _, err := l.ImportSkills(t.Context(), in); !errors.Is(err, extension.ErrExists) || !strings.Contains(err.Error(), "has beta already") {
		t.Errorf("without Replace: %v", err)
	}
	in.Replace = true
	if _, _, err := l.ImportSkills(t.Context(), in); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"my-alpha": "mine", "alpha": "theirs", "beta": "theirs"} {
		if got, err := l.Skill(t.Context(), name); err != nil || got.Description != want {
			t.Errorf("%s is %q, %v", name, got.Description, err)
		}
	}
}

func TestRootsThatLeadAstrayAreRefused(t *testing.T) {
	l := extensiontest.Library(t, nil)
	for _, root := range []string{"", ".", "../x", "/etc", "~/../x", "~/.aws", ".git/hooks", "docs/skills", `.agents\x`} {
		if err := l.SaveRoots(t.Context(), &extension.Roots{Skills: []string{root}}); !errors.Is(err, extension.ErrInvalid) {
			t.Errorf("%q: %v", root, err)
		}
	}
	if err := l.SaveRoots(t.Context(), &extension.Roots{Variables: []string{"LD_PRELOAD"}}); !errors.Is(err, extension.ErrInvalid) {
		t.Error(err)
	}
}

func TestAnOverrideWinsAtHomeToo(t *testing.T) {
	l := extensiontest.Library(t, nil)
	testenv.Write(t, l.Home, files{".agents/AGENTS.md": "usual", ".agents/AGENTS.override.md": "for now"})
	if all, _ := l.Instructions(); len(all) != 1 || all[0].Text != "for now" {
		t.Errorf("%+v", all)
	}
}

func TestReadingASkillsFolderListsIt(t *testing.T) {
	const dir = ".agents/skills/tidy/"
	l := extensiontest.Library(t, files{dir + "SKILL.md": cleanSkill, dir + "go/a.md": "", dir + "go/deep/b.md": "", dir + "go/.env": "A=b", dir + "other.md": ""})
	skill, _ := l.Skill(t.Context(), "tidy")
	if listed, err := skill.Resource("go/"); string(listed) != "go/a.md\ngo/deep/b.md" {
		t.Errorf("%q, %v", listed, err)
	}
}

func TestAnImportOfSomethingElseSaysWhatToGive(t *testing.T) {
	l := extensiontest.Library(t, nil)
	for source, want := range (files{"tidy/SKILL.md": "the folder that it is in", "https://example.invalid/skills": "download or clone"}) {
		if _, _, err := l.ImportSkills(t.Context(), extension.Import{Scope: extension.ScopeWorkspace, Path: source}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", source, err)
		}
	}
}
