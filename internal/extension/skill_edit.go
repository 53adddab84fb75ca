package extension

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"ambit/internal/change"
	"ambit/internal/edit"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/workspace"
)

// Revision identifies a file's content, so that saving cannot overwrite what the user has not seen.
func Revision(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// draft is a change to the files under one folder, which the journal makes all or nothing, and can undo.
type draft struct {
	*change.Proposal
	root *os.Root
	// dir is that folder, in the journal's.
	dir string
	// emptied are folders to remove if nothing is left in them.
	emptied []string
}

// change has stage draft a change under a real path, and makes it. At home, that folder has a journal of its own.
func (l *Library) change(ctx context.Context, scope Scope, dir, title string, stage func(*draft) error) error {
	folder, client := l.Workspace, l.Git
	if scope == ScopeHome {
		err := os.MkdirAll(dir, 0o777)
		if err == nil {
			folder, err = workspace.Open(dir)
		}
		if err != nil {
			return err
		}
		defer folder.Close()
		client = nil
	}
	place, err := folder.Resolve(dir)
	if err == nil && place.ReadOnly {
		err = msg.New("skill.folder_outside", "{folder} is {cause}", dir, workspace.ErrOutside)
	}
	if err != nil {
		return err
	}
	journal, err := l.Journal(ctx, folder, client)
	if err != nil {
		return err
	}
	d := &draft{Proposal: change.NewProposal(journal), root: folder.Root(), dir: place.Rel}
	if err := stage(d); err != nil {
		return err
	}
	origin := change.Origin{Run: store.NewID(), Title: title}
	if err := journal.Apply(ctx, origin, d.Proposal); err != nil {
		return err
	}
	for _, name := range slices.Backward(d.emptied) {
		_ = d.root.Remove(name) // it fails for one that is in use again
	}
	return nil
}

// remove stages the end of a skill's folder. Of a linked one, only the link goes.
func (d *draft) remove(name string) error {
	name = path.Join(d.dir, name)
	if info, err := d.root.Lstat(name); err != nil {
		return err
	} else if !info.IsDir() {
		return d.Delete(name)
	}
	count := 0
	return fs.WalkDir(d.root.FS(), name, func(file string, entry fs.DirEntry, err error) error {
		switch count++; {
		case err != nil:
			return err
		case workspace.InGit(file):
			return msg.New("skill.is_repository", "{name} is a Git repository; remove it by hand", name).Wrapping(ErrInvalid)
		case count > maxFiles:
			return errTooMany
		case entry.IsDir():
			d.emptied = append(d.emptied, file)
			return nil
		}
		return d.Delete(file)
	})
}

// skillsFolder is where new skills go.
func (l *Library) skillsFolder(scope Scope) (string, error) {
	switch {
	case scope == ScopeHome && l.Home != "":
		return filepath.Join(l.Home, skillsRoot), nil
	case scope == ScopeWorkspace && l.Workspace != nil:
		return filepath.Join(l.Workspace.Dir(), skillsRoot), nil
	case scope == ScopeWorkspace:
		return "", msg.New("skill.untrusted", "a folder that is not trusted cannot be used: trust it, or put the skill in your home folder").Wrapping(ErrInvalid)
	}
	return "", msg.New("skill.no_folder", "the {scope} folder cannot be used: there is none", scope).Wrapping(ErrInvalid)
}

// CreateSkill writes a new skill, which must keep to the specification.
func (l *Library) CreateSkill(ctx context.Context, scope Scope, name, description, body string) error {
	words := strings.Split(name, "-")
	if !isName(name) || name != foldName(name) || slices.Contains(words, "") || strings.ContainsFunc(strings.Join(words, ""), unicode.IsPunct) {
		return msg.New("skill.bad_name", "the name {name:q} cannot be used: give at most {limit} lower-case letters and digits, with single hyphens between them", name, maxName).Wrapping(ErrInvalid)
	}
	if description = strings.TrimSpace(description); len([]rune(description)) > maxDescription {
		return msg.New("skill.description_too_long", "the description cannot be used: the limit is {limit} characters", maxDescription).Wrapping(ErrInvalid)
	}
	front, _ := yaml.Marshal(struct{ Name, Description string }{name, description}) // strings always encode
	content := fmt.Appendf(nil, "---\n%s---\n\n%s\n", front, strings.TrimSpace(body))
	if _, err := checkSkill(content, name); err != nil {
		return err
	}
	if other, err := l.Skill(ctx, name); err == nil {
		return msg.New("skill.exists_in", "a skill named {name} exists already in {path}", name, other.Path).Wrapping(ErrExists)
	}
	return l.install(ctx, scope, "Create the skill "+name, false, []bundle{{name, []bundleFile{{name: skillFile, content: content}}}})
}

// checkSkill returns the name under which a SKILL.md would load.
func checkSkill(content []byte, folder string) (string, error) {
	var (
		doc   document
		skill Skill
	)
	text, err := Text(content)
	if len(content) > maxSkill {
		err = msg.New("extension.too_large", "it is over the limit of {limit} KB", maxSkill>>10)
	}
	if err == nil {
		doc, err = parseDocument(text)
	}
	if err == nil {
		skill, err = parseSkill(doc, folder)
	}
	if err != nil {
		return "", msg.New("extension.unusable", "{name} cannot be used: {cause}", skillFile, err).Wrapping(ErrInvalid)
	}
	return skill.Name, nil
}

// SkillSource returns a skill's SKILL.md for editing, masked, and its revision.
func (l *Library) SkillSource(skill Skill, masker *redact.Masker) (text, revision string, _ error) {
	content, err := l.Bytes(skill.File, maxSkill)
	if err != nil {
		return "", "", err
	}
	decoded, err := edit.Decode(content, "")
	if err != nil {
		return "", "", err
	}
	return decoded.Shown(masker), Revision(content), nil
}

// Rewrite returns a file's content with edited in place of its masked text, if it is still at that revision.
func Rewrite(content []byte, masker *redact.Masker, edited, revision string) ([]byte, error) {
	if Revision(content) != revision {
		return nil, msg.New("skill.stale", "it has changed in the meantime, so nothing was saved; read it again").Wrapping(change.ErrStale)
	}
	text, err := edit.Decode(content, "")
	if err == nil {
		text, err = text.Rewrite(masker, edited)
	}
	if err != nil {
		return nil, msg.New("skill.bad_text", "the text cannot be used: {cause}", err).Wrapping(ErrInvalid)
	}
	return text.Bytes(), nil
}

// SaveSkill replaces what SkillSource gave, and returns the skill's name, which may be new.
func (l *Library) SaveSkill(ctx context.Context, skill Skill, masker *redact.Masker, edited, revision string) (name string, _ error) {
	resolved, err := l.RealPath(skill.File)
	if err != nil {
		return "", err
	}
	err = l.change(ctx, skill.Scope, filepath.Dir(resolved), "Edit the skill "+skill.Name, func(d *draft) error {
		file := path.Join(d.dir, filepath.Base(resolved))
		content, err := d.Read(file)
		if err == nil {
			content, err = Rewrite(content, masker, edited, revision)
		}
		if err == nil {
			name, err = checkSkill(content, path.Base(path.Dir(skill.Path)))
		}
		if err != nil {
			return err
		}
		if _, err := l.Skill(ctx, name); err == nil && name != skill.Name {
			return msg.New("skill.exists", "a skill named {name} exists already", name).Wrapping(ErrExists)
		}
		return d.Write(file, content)
	})
	if err == nil && skill.Disabled {
		skill.Name = name
		err = l.DisableSkill(ctx, skill, true)
	}
	return name, err
}

// DeleteSkill removes a skill's folder, and returns the folder in which that can be undone.
func (l *Library) DeleteSkill(ctx context.Context, skill Skill) (string, error) {
	folder := skill.join("..")
	above, err := l.RealPath(folder.join(".."))
	if err == nil {
		err = l.change(ctx, skill.Scope, above, "Delete the skill "+skill.Name, func(d *draft) error { return d.remove(path.Base(folder.Path)) })
	}
	if err != nil {
		return "", err
	}
	if skill.Scope == ScopeWorkspace {
		above = l.Workspace.Dir()
	}
	return above, l.DisableSkill(ctx, skill, false)
}
