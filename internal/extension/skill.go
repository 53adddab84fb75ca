package extension

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/truncate"
	"ambit/internal/workspace"
)

const (
	skillsRoot = ".agents/skills"
	skillFile  = "SKILL.md"

	maxSkills = 500
	// maxSkill bounds a SKILL.md, and maxResource another of a skill's files that a model reads.
	maxSkill    = 256 << 10
	maxResource = 4 << 20
)

// Skill is a folder of instructions and resources, by the Agent Skills specification.
type Skill struct {
	// File is its SKILL.md.
	File
	Name, Description, ArgumentHint string
	Body                            string
	// Dir is the real path of its folder.
	Dir      string
	Disabled bool
	// ForModel says that a model may choose it, and ForUser that /Name forces it.
	ForModel, ForUser bool
}

// Offered reports whether a model is told of the skill.
func (s Skill) Offered() bool { return s.ForModel && !s.Disabled }

// Skills returns the skills by name, the disabled ones too.
func (l *Library) Skills(ctx context.Context) ([]Skill, Problems) {
	var skills []Skill
	r := newNameSet("skill", maxSkills)
	for _, root := range l.SearchPaths(skillsRoot, l.Roots.Skills) {
		l.walk(root, &r.problems, func(dir File, names []string) bool {
			i := slices.IndexFunc(names, isSkillFile)
			if i < 0 || dir == root {
				return true
			}
			file := dir.join(names[i])
			if doc, ok := r.read(l, file, maxSkill); ok {
				skill, err := parseSkill(doc, path.Base(dir.Path))
				if skill.File = file; err == nil {
					skill.Dir, err = l.RealPath(dir)
				}
				if !r.problems.Add(file, err) && r.admit(skill.Name, file) {
					skills = append(skills, skill)
				}
			}
			return false
		})
	}
	disabled := map[Scope][]string{}
	for i, skill := range skills {
		if _, known := disabled[skill.Scope]; !known {
			var err error
			if disabled[skill.Scope], err = l.Store.OptedOut(ctx, l.Owner(skill.Scope), store.DisabledSkill); r.problems.Add(skill.File, err) {
				return nil, r.problems
			}
		}
		skills[i].Disabled = slices.Contains(disabled[skill.Scope], skill.Name)
	}
	slices.SortFunc(skills, func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
	return skills, r.problems
}

func isSkillFile(name string) bool { return strings.EqualFold(name, skillFile) }

func parseSkill(doc document, folder string) (Skill, error) {
	name, err := doc.name(folder)
	if err == nil && doc.description() == "" {
		err = msg.New("skill.needs_description", "it needs front matter with a description, between two lines of ---")
	}
	return Skill{
		Name: name, Description: doc.description(), ArgumentHint: doc.line("argumenthint"), Body: doc.body,
		ForModel: !doc.flag("disablemodelinvocation", false), ForUser: doc.flag("userinvocable", true),
	}, err
}

// FindSkill returns the one with a name.
func FindSkill(skills []Skill, name string) (Skill, error) {
	if i := slices.IndexFunc(skills, func(s Skill) bool { return s.Name == foldName(name) }); i >= 0 {
		return skills[i], nil
	}
	return Skill{}, msg.New("skill.unknown", "there is no skill named {name:q}", name).Wrapping(ErrUnknown)
}

// Skill is FindSkill among Skills.
func (l *Library) Skill(ctx context.Context, name string) (Skill, error) {
	skills, _ := l.Skills(ctx)
	return FindSkill(skills, name)
}

// DisableSkill keeps a skill from models and from the slash commands, or stops doing so.
func (l *Library) DisableSkill(ctx context.Context, skill Skill, disabled bool) error {
	return l.Store.SetOptOut(ctx, l.Owner(skill.Scope), store.DisabledSkill, skill.Name, disabled)
}

// SkillListing tells a model with a window of so many tokens of the skills that it may choose.
func SkillListing(skills []Skill, window int) string {
	var offered, descriptions []string
	for _, skill := range skills {
		if skill.Offered() {
			offered, descriptions = append(offered, skill.Name), append(descriptions, skill.Description)
		}
	}
	if len(offered) == 0 {
		return ""
	}
	lines := []string{"Skills. When a task fits one, load it with the skill tool before you start:"}
	for i, description := range fit(descriptions, window) {
		lines = append(lines, "- "+offered[i]+": "+description)
	}
	return strings.Join(lines, "\n")
}

// fit cuts the longest descriptions until together they take about a sixteenth of a window, or 16 KB if that is less or unknown.
func fit(descriptions []string, window int) []string {
	const shortest, mostRoom = 40, 16 << 10
	room := min(cmp.Or(window/4, mostRoom), mostRoom)
	for most := maxDescription; most >= shortest && len(strings.Join(descriptions, "")) > room; most = most * 7 / 8 {
		for i, description := range descriptions {
			descriptions[i] = truncate.End(description, most)
		}
	}
	return descriptions
}

// SkillFolders lists the folders outside the workspace of the enabled skills that have files of their own.
func (l *Library) SkillFolders(skills []Skill) (dirs []string) {
	for _, skill := range skills {
		if skill.Disabled || skill.Scope != ScopeHome || Within(l.Home, skill.Dir) {
			continue
		}
		if entries, _ := os.ReadDir(skill.Dir); len(entries) > 1 { // what cannot be listed cannot be run
			dirs = append(dirs, skill.Dir)
		}
	}
	return dirs
}

// SkillText returns a skill's whole SKILL.md.
func (l *Library) SkillText(skill Skill) (string, error) { return l.Read(skill.File, maxSkill) }

// open returns the skill's folder, out of which no link leads.
func (s Skill) open() (*workspace.Workspace, error) {
	folder, err := workspace.Open(s.Dir)
	if err == nil && folder.Dir() != s.Dir {
		return nil, errors.Join(msg.New("skill.folder_replaced", "the skill's folder has been replaced by a link"), folder.Close())
	}
	return folder, err
}

// Resources lists the first of a skill's other files, without the sensitive ones.
func (s Skill) Resources() []string {
	folder, err := s.open()
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _, _ := filesUnder(folder.Root().FS(), ".") // what was found is still of use
	return slices.DeleteFunc(names, isSkillFile)
}

// Resource reads one of a skill's files. Of a folder, it gives the files' names, one a line.
func (s Skill) Resource(name string) ([]byte, error) {
	folder, err := s.open()
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	place, err := folder.Resolve(name)
	switch {
	case errors.Is(err, workspace.ErrOutside):
		return nil, msg.New("skill.outside", "it is outside the skill's folder")
	case err != nil:
		return nil, err
	case place.Is(workspace.Sensitive):
		return nil, errSensitive
	}
	if info, err := place.Root.Stat(place.Rel); err == nil && info.IsDir() {
		names, _, _ := filesUnder(place.Root.FS(), place.Rel) // what was found is still of use
		return []byte(strings.Join(names, "\n")), nil
	}
	content, err := readPlace(place, maxResource)
	return content, workspace.Cause(err)
}

// Text is all that a model is given of a skill that it loads.
func (s Skill) Text() string {
	const shown = 60
	resources := s.Resources()
	if len(resources) == 0 {
		return s.Body
	}
	if more := len(resources) - shown; more > 0 {
		// The nearest are those that the body speaks of.
		slices.SortStableFunc(resources, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
		resources = append(resources[:shown], fmt.Sprintf("and %d more, which reading a folder lists", more))
	}
	return fmt.Sprintf("[This skill's folder is %s, and its paths start there. Read its files with the skill tool; run its scripts by their full path. It holds: %s]\n\n%s",
		filepath.ToSlash(s.Dir), strings.Join(resources, ", "), s.Body)
}

// filesUnder lists the regular files in a skill's folder, and those that are left out as links or as sensitive.
func filesUnder(tree fs.FS, dir string) (names, left []string, _ error) {
	err := fs.WalkDir(tree, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != dir && isJunkFile(entry.Name()):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case len(names)+len(left) >= maxFiles:
			return errTooMany
		case entry.IsDir():
		case entry.Type().IsRegular() && !workspace.Sensitive(name):
			names = append(names, name)
		default:
			left = append(left, name)
		}
		return nil
	})
	return names, left, err
}

func isJunkFile(name string) bool {
	return workspace.InGit(name) || strings.HasPrefix(name, "._") || slices.Contains([]string{"__MACOSX", ".DS_Store", "__pycache__", "node_modules", ".venv"}, name)
}
