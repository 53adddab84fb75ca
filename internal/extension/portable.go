package extension

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"ambit/internal/msg"
	"ambit/internal/proc/sandbox"
	"ambit/internal/store"
	"ambit/internal/workspace"
)

// Where extensions are, in a workspace, the home folder and the data folder's sandbox.ImportedDir.
const (
	commandsRoot = ".agents/commands"
	agentsRoot   = ".agents/agents"
	// HooksFile is the one file of hooks.
	HooksFile = ".assistant/hooks.json"
	// homeInstructions is also the Name of a Portable with the home folder's instructions.
	homeInstructions = ".agents/AGENTS.md"
)

// The most bytes in a path of a Portable, and in one name of it.
const maxPath, maxPathStep = 768, 255

// The kinds of Portable.
const (
	PortableInstructions = "instructions"
	PortableSkill        = "skill"
	PortableCommand      = "command"
	PortableAgent        = "agent"
	PortableHooks        = "hooks"
)

// Portable is one of the user's global extensions, as an export holds it.
type Portable struct {
	Kind string `json:"kind"`
	// Name is a skill's name, or else the file's path beneath the folder of its kind.
	Name string `json:"name"`
	// Files are those of a skill. Any other kind has one, without a path.
	Files []PortableFile `json:"files"`
}

// PortableFile is a file of a Portable.
type PortableFile struct {
	Path       string `json:"path,omitempty"`
	Content    []byte `json:"content"`
	Executable bool   `json:"executable,omitempty"`
}

// Portables reads the user's global extensions, without those in other agents' folders, links in a
// skill and sensitive files. The Library must have no workspace.
func (l *Library) Portables(ctx context.Context) (all []Portable, left Problems) {
	add := func(kind, name string, file File, files ...PortableFile) {
		if slices.ContainsFunc(all, func(p Portable) bool { return p.Kind == kind && p.Name == name }) {
			left.Add(file, msg.New("extension.name_exported", "another file of that name was exported"))
			return
		}
		all = append(all, Portable{kind, name, files})
	}
	addFile := func(kind, name string, file File) {
		if content, err := l.Bytes(file, MaxFile); !left.Add(file, err) {
			add(kind, name, file, PortableFile{Content: content})
		}
	}
	own := *l
	own.Roots = Roots{}
	instructions, problems := own.Instructions()
	for _, each := range instructions {
		add(PortableInstructions, l.instructionsName(each.File), each.File, PortableFile{Content: []byte(each.Text + "\n")})
	}
	skills, skillProblems := own.Skills(ctx)
	left = slices.Concat(left, problems, skillProblems)
	for _, skill := range skills {
		if files, err := l.portableSkill(skill, &left); !left.Add(skill.File, err) {
			add(PortableSkill, skill.Name, skill.File, files...)
		}
	}
	for _, folder := range [][2]string{{PortableCommand, commandsRoot}, {PortableAgent, agentsRoot}} {
		for _, root := range l.SearchPaths(folder[1], nil) {
			for _, file := range l.markdownUnder(root, &left) {
				addFile(folder[0], strings.TrimPrefix(file.Path, root.Path+"/"), file)
			}
		}
	}
	for _, file := range l.SearchPaths(HooksFile, nil) {
		addFile(PortableHooks, path.Base(HooksFile), file)
	}
	return all, left
}

// instructionsName tells the data folder's own instructions from those of the home folder, since both apply.
func (l *Library) instructionsName(file File) string {
	if path.Dir(file.Path) == filepath.ToSlash(l.Data) {
		return path.Base(homeInstructions)
	}
	return homeInstructions
}

func (l *Library) portableSkill(skill Skill, left *Problems) (files []PortableFile, _ error) {
	packed, skipped, err := l.packSkill(skill)
	for _, problem := range skipped {
		if !isSkillFile(problem.Path) {
			left.Add(File{Path: path.Join(path.Dir(skill.Path), problem.Path)}, problem.Reason)
		}
	}
	for _, file := range packed {
		files = append(files, PortableFile{file.name, file.content, file.executable})
	}
	return files, err
}

// destination is where in the data folder it goes, with slashes. It is empty for an unknown kind or name.
func (p Portable) destination() string {
	var place string
	switch {
	case p.Kind == PortableInstructions && p.Name == path.Base(homeInstructions):
		return p.Name
	case p.Kind == PortableInstructions && p.Name == homeInstructions:
		place = homeInstructions
	case p.Kind == PortableHooks && p.Name == path.Base(HooksFile):
		place = HooksFile
	case p.Kind == PortableSkill && isName(p.Name) && isPlainPath(p.Name):
		place = path.Join(skillsRoot, p.Name)
	case p.Kind == PortableCommand && isPlainPath(p.Name) && isMarkdown(p.Name):
		place = path.Join(commandsRoot, p.Name)
	case p.Kind == PortableAgent && isPlainPath(p.Name) && isMarkdown(p.Name):
		place = path.Join(agentsRoot, p.Name)
	default:
		return ""
	}
	return path.Join(sandbox.ImportedDir, place)
}

// isPlainPath reports whether a path stays beneath its folder, and names nothing that Git would run.
func isPlainPath(name string) bool {
	tooLong := len(name) > maxPath || slices.ContainsFunc(strings.Split(name, "/"), func(step string) bool { return len(step) > maxPathStep })
	return !tooLong && name != "." && fs.ValidPath(name) && filepath.IsLocal(name) && !strings.ContainsAny(name, "\\\x00") && !workspace.InGit(name)
}

// Places lists the files that Adopt would write.
func (p Portable) Places() (names []string) {
	for _, file := range p.Files {
		names = append(names, path.Join(p.destination(), file.Path))
	}
	return names
}

// Layout holds the paths that are taken, as a file system that ignores case would see them. True marks a file.
type Layout map[string]bool

// Take adds files, and reports whether all of them can exist beside each other and those taken before.
func (l Layout) Take(names []string) bool {
	for _, name := range names {
		name = strings.ToLower(norm.NFC.String(name))
		if _, taken := l[name]; taken {
			return false
		}
		l[name] = true
		for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
			if l[dir] {
				return false
			}
			l[dir] = false
		}
	}
	return true
}

// Check refuses what Portables would not have given.
func (p Portable) Check() error {
	paths := map[string]bool{}
	for _, file := range p.Files {
		paths[file.Path] = true
	}
	valid := p.destination() != "" && len(p.Files) <= maxFiles && Layout{}.Take(p.Places())
	if p.Kind != PortableSkill {
		valid = valid && len(paths) == 1 && paths[""]
	} else {
		valid = valid && paths[skillFile] && !slices.ContainsFunc(p.Files, func(file PortableFile) bool { return !isPlainPath(file.Path) })
	}
	if !valid {
		return msg.New("extension.bad_portable", "the extension {name:.80q} has an unknown kind, or a path that cannot be used", p.Name).Wrapping(ErrInvalid)
	}
	if i := slices.IndexFunc(p.Files, func(file PortableFile) bool { return file.Path == skillFile }); i >= 0 {
		// Under another name, it could take the place of a skill that is here.
		if name, err := checkSkill(p.Files[i].Content, p.Name); err != nil || name != p.Name {
			return msg.New("extension.portable_name", "the {file} of {name:q} is not that of a skill with this name", skillFile, p.Name).Wrapping(ErrInvalid)
		}
	}
	return nil
}

// Has returns the test of whether the user has an extension here already, in place of which a Portable would stand.
func (l *Library) Has(ctx context.Context) func(Portable) bool {
	skills, _ := l.Skills(ctx)
	instructions, _ := l.Instructions()
	exists := func(name string) bool {
		_, err := os.Lstat(name)
		return err == nil
	}
	inAny := func(roots []File, name string) bool {
		return slices.ContainsFunc(roots, func(root File) bool { return exists(root.join(name).Path) })
	}
	return func(p Portable) bool {
		var loaded bool
		switch p.Kind {
		case PortableInstructions:
			loaded = slices.ContainsFunc(instructions, func(i Instructions) bool { return l.instructionsName(i.File) == p.Name })
		case PortableSkill:
			loaded = slices.ContainsFunc(skills, func(s Skill) bool { return s.Name == p.Name })
		case PortableCommand:
			loaded = inAny(l.SearchPaths(commandsRoot, l.Roots.Commands), p.Name)
		case PortableAgent:
			loaded = inAny(l.SearchPaths(agentsRoot, l.Roots.Agents), p.Name)
		case PortableHooks:
			loaded = inAny(l.SearchPaths(HooksFile, nil), "")
		}
		return loaded || exists(filepath.Join(l.Data, p.destination()))
	}
}

// Adopt writes a checked Portable that is not here yet into the data folder, whole or not at all. No link leads it elsewhere.
func (l *Library) Adopt(p Portable) (err error) {
	data, err := os.OpenRoot(l.Data)
	if err != nil {
		return err
	}
	defer data.Close()
	staged := path.Join(sandbox.ImportedDir, ".incoming-"+store.NewID())
	defer func() { err = errors.Join(err, data.RemoveAll(staged)) }()
	for _, file := range p.Files {
		name, mode := path.Join(staged, file.Path), fs.FileMode(0o600)
		if file.Executable {
			mode = 0o700
		}
		if err := data.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		if err := data.WriteFile(name, file.Content, mode); err != nil {
			return err
		}
	}
	if err := data.MkdirAll(path.Dir(p.destination()), 0o700); err != nil {
		return err
	}
	if _, err := data.Lstat(p.destination()); err == nil {
		return fs.ErrExist
	}
	return data.Rename(staged, p.destination())
}
