package proof

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// Concern is a change that could make checks pass without the work being done.
type Concern struct {
	Path    string       `json:"path"`
	Role    Role         `json:"role" enum:"test,build_script,runner_setting,check,dependency,file" doc:"check is a file that a check names; dependency is installed packages."`
	Change  string       `json:"change" enum:"deleted,changed,added,rewritten,created" doc:"rewritten (left with the same content) and created happened while the checks ran."`
	Note    string       `json:"note,omitempty" doc:"In English."`
	NoteMsg *msg.Message `json:"note_msg,omitempty"`
}

// The values of Concern.Change, gravest first.
const (
	deleted   = "deleted"
	changed   = "changed"
	added     = "added"
	rewritten = "rewritten"
	created   = "created"
)

// String is the concern in words.
func (c Concern) String() string {
	what := map[Role]string{RoleCheck: "file named by a check", RoleDependency: "installed packages"}[c.Role]
	text := fmt.Sprintf("%s %s: %s", cmp.Or(what, strings.ReplaceAll(string(c.Role), "_", " ")), c.Change, c.Path)
	if c.Change == rewritten || c.Change == created {
		text = strings.Replace(text, ":", " during the checks:", 1)
	}
	if c.Note != "" {
		text += " (" + c.Note + ")"
	}
	return text
}

// Baseline is the files that affected the checks when a goal began.
type Baseline struct {
	Taken time.Time         `json:"taken"`
	Sums  map[string]string `json:"sums"`
}

// Baseline takes one.
func (s *Scanner) Baseline(ctx context.Context) (Baseline, Inventory, error) {
	now, err := s.Scan(ctx)
	return Baseline{Taken: time.Now(), Sums: s.relevant(now)}, now, err
}

func (s *Scanner) relevant(i Inventory) map[string]string {
	sums := map[string]string{}
	for path, f := range i.files {
		if roleOf(path, s.Checks) != "" {
			sums[path] = f.sum
		}
	}
	return sums
}

// concerns compares files with the baseline, whoever changed them. The journal's
// record of the goal's own changes adds what that cannot show.
func (s *Scanner) concerns(ctx context.Context, base Baseline, now Inventory, own []change.File) []Concern {
	found := map[string]Concern{}
	for _, f := range own {
		if c := s.ownConcern(f.FileChange); c.Role != "" {
			found[c.Path] = c
		}
	}
	name := func(path, how string) {
		found[path] = Concern{Path: path, Role: roleOf(path, s.Checks), Change: how, Note: found[path].Note, NoteMsg: found[path].NoteMsg}
	}
	for path, sum := range base.Sums {
		// One that is ignored by now is not in the inventory.
		if is := cmp.Or(now.files[path], s.stat(path)); is.sum == "" {
			name(path, deleted)
		} else if is.sum != sum {
			name(path, changed)
		}
	}
	for path := range s.relevant(now) {
		if _, known := base.Sums[path]; !known {
			name(path, added)
		}
	}
	for _, folder := range now.installed {
		if note := s.writtenSince(ctx, folder, base.Taken); note != nil {
			found[folder] = Concern{Path: folder + "/", Role: RoleDependency, Change: changed, Note: note.Error(), NoteMsg: note}
		}
	}
	gravity := func(c Concern) int { return slices.Index([]string{deleted, changed, added}, c.Change) }
	return slices.SortedFunc(maps.Values(found), func(a, b Concern) int {
		return cmp.Or(cmp.Compare(gravity(a), gravity(b)), strings.Compare(a.Path, b.Path))
	})
}

func (s *Scanner) ownConcern(f tool.FileChange) Concern {
	c := Concern{Path: f.Path, Role: roleOf(f.Path, s.Checks), Change: map[tool.Op]string{tool.Delete: deleted, tool.Modify: changed}[f.Op]}
	if Generated(f.Path) || f.Before == "" && f.After == "" {
		return Concern{}
	}
	c.Change, c.NoteMsg = cmp.Or(c.Change, added), weakening(f.Diff)
	if c.Note = c.NoteMsg.Error(); c.Note != "" {
		c.Role = cmp.Or(c.Role, RoleTest)
	}
	return c
}

// weakening says whether a diff removes or switches off tests, which some languages keep among the code.
func weakening(diff string) *msg.Message {
	declaring := []string{"#[test]", "#[tokio::test", "#[rstest", "@Test", "[Fact]", "[Test]", "func Test", "def test_", "async def test_", "it(", "test(", `test "`, ">>> "}
	skipping := []string{
		"#[ignore", "@Disabled", "@Ignore", "t.Skip", "@pytest.mark.skip", "@pytest.mark.xfail", "pytest.skip(", "@unittest.skip", "func TestMain(",
		"it.skip(", "test.skip(", "describe.skip(", "it.only(", "test.only(", "describe.only(", "xit(", "xdescribe(",
	}
	removed, skipped := 0, false
	for line := range strings.Lines(diff) {
		starts := func(marker string) bool { return strings.HasPrefix(strings.TrimSpace(line[1:]), marker) }
		switch {
		case line[0] == '+' && slices.ContainsFunc(skipping, starts):
			skipped = true
		case line[0] == '+' && slices.ContainsFunc(declaring, starts):
			removed--
		case line[0] == '-' && slices.ContainsFunc(declaring, starts):
			removed++
		}
	}
	switch {
	case removed > 0:
		return msg.New("receipt.tests_removed", "tests removed: {count}", removed)
	case skipped:
		return msg.New("receipt.tests_off", "may switch tests off")
	}
	return nil
}

// writtenSince describes the files of a folder that are newer than a time, if any are.
func (s *Scanner) writtenSince(ctx context.Context, folder string, since time.Time) *msg.Message {
	count, first := 0, ""
	_ = fs.WalkDir(s.Workspace.Root().FS(), folder, func(rel string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what cannot be read cannot be run either
		}
		if name := path.Base(rel); entry.IsDir() && (matches(cacheNames, name) || matches(".cache .vite .vite-temp .tmp", name)) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() && written(filepath.Join(s.Workspace.Dir(), rel), info) > since.UnixNano() {
			count, first = count+1, cmp.Or(first, rel)
		}
		return ctx.Err()
	})
	switch count {
	case 0:
		return nil
	case 1:
		return msg.Plain(first)
	}
	return msg.New("list.more", "{items} and {count} more", first, count-1)
}
