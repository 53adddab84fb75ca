package extension

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/workspace"
)

// The limits of one import or export.
const (
	maxFiles = 2000
	maxBytes = 64 << 20
)

var errTooMany = msg.New("skill.import_too_large", "the skills cannot be used: the limit is {files} files and {size} MB at a time", maxFiles, maxBytes>>20).Wrapping(ErrInvalid)

// bundle is a skill on its way in or out.
type bundle struct {
	name  string
	files []bundleFile
}

type bundleFile struct {
	name       string
	content    []byte
	executable bool
}

// packer reads skills' files within the limits.
type packer struct {
	tree         fs.FS
	files, bytes int
	left         Problems
}

func (p *packer) pack(dir string) ([]bundleFile, error) {
	names, left, err := filesUnder(p.tree, dir)
	if p.files += len(names); err == nil && p.files > maxFiles {
		err = errTooMany
	}
	if err != nil {
		return nil, err
	}
	for _, name := range left {
		p.left.Add(File{Path: name}, msg.New("skill.link_or_sensitive", "it is a link or a sensitive file"))
	}
	var files []bundleFile
	for _, name := range names {
		info, err := fs.Stat(p.tree, name)
		if err != nil {
			return nil, err
		}
		// An archive cannot give more than the size that it states.
		if info.Size() < 0 || info.Size() > int64(maxBytes-p.bytes) {
			return nil, errTooMany
		}
		content, err := fs.ReadFile(p.tree, name)
		if err != nil {
			return nil, msg.New("extension.unusable", "{name} cannot be used: {cause}", name, workspace.Cause(err)).Wrapping(ErrInvalid)
		}
		p.bytes += len(content)
		files = append(files, bundleFile{strings.TrimPrefix(name, dir+"/"), content, info.Mode()&0o100 != 0})
	}
	return files, nil
}

// Import is a request to copy skills in: one, or a collection.
type Import struct {
	Scope Scope
	// Path is a folder or a zip archive. If Archive is set, that is the archive and Path only its name.
	Path    string
	Archive []byte
	// Replace allows overwriting the skills with the same names.
	Replace bool
}

// ImportSkills returns the names of the skills that it copied, and what it left out.
func (l *Library) ImportSkills(ctx context.Context, in Import) (names []string, left Problems, _ error) {
	if in.Archive == nil && isSkillFile(filepath.Base(in.Path)) {
		return nil, nil, msg.New("skill.import_file", "{path} cannot be used by itself: give the folder that it is in", in.Path).Wrapping(ErrInvalid)
	} else if strings.Contains(in.Path, "://") {
		return nil, nil, msg.New("skill.import_address", "an address cannot be used: download or clone the skills, then give their folder or zip archive").Wrapping(ErrInvalid)
	}
	tree, done, err := in.open()
	if err != nil {
		return nil, nil, msg.New("skill.import_source", "{path} cannot be used as a folder or a zip archive: {cause}", in.Path, workspace.Cause(err)).Wrapping(ErrInvalid)
	}
	defer func() { _ = done() }()
	var bundles []bundle
	p := &packer{tree: tree}
	err = fs.WalkDir(tree, ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if isJunkFile(entry.Name()) || strings.Count(dir, "/") > maxDepth+1 {
			return fs.SkipDir
		}
		entries, err := fs.ReadDir(tree, dir)
		if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Type().IsRegular() && isSkillFile(e.Name()) }) {
			return err
		}
		files, err := p.pack(dir)
		if err != nil {
			return err
		}
		// At the top, a skill without a name takes that of its source.
		folder := path.Base(path.Join(strings.TrimSuffix(filepath.Base(in.Path), filepath.Ext(in.Path)), dir))
		name, err := nameBundle(files, folder)
		if err == nil && slices.Contains(names, name) {
			err = msg.New("skill.name_twice", "another skill here is named {name}", name)
		}
		if !p.left.Add(File{Path: dir}, err) {
			names, bundles = append(names, name), append(bundles, bundle{name, files})
		}
		return fs.SkipDir
	})
	switch {
	case err != nil && !errors.Is(err, ErrInvalid):
		return nil, nil, msg.New("extension.unusable", "{name} cannot be used: {cause}", in.Path, err).Wrapping(ErrInvalid)
	case err != nil:
		return nil, nil, err
	case len(bundles) == 0 && len(p.left) > 0:
		return nil, nil, msg.New("skill.import_unusable", "{path} cannot be used: {file}: {reason}", in.Path, p.left[len(p.left)-1].Path, p.left[len(p.left)-1].Reason).Wrapping(ErrInvalid)
	case len(bundles) == 0:
		return nil, nil, msg.New("skill.import_empty", "{path} cannot be used: it holds no {file}", in.Path, skillFile).Wrapping(ErrInvalid)
	}
	return names, p.left, l.install(ctx, in.Scope, "Import skills from "+filepath.Base(in.Path), in.Replace, bundles)
}

func nameBundle(files []bundleFile, folder string) (string, error) {
	i := slices.IndexFunc(files, func(f bundleFile) bool { return isSkillFile(f.name) })
	if i < 0 {
		return "", errSensitive
	}
	return checkSkill(files[i].content, folder)
}

func (in Import) open() (fs.FS, func() error, error) {
	if in.Archive != nil {
		archive, err := zip.NewReader(bytes.NewReader(in.Archive), int64(len(in.Archive)))
		return archive, func() error { return nil }, err
	}
	if isFile(in.Path) {
		archive, err := zip.OpenReader(in.Path)
		return archive, archive.Close, err
	}
	root, err := os.OpenRoot(in.Path)
	if err != nil {
		return nil, nil, err
	}
	return root.FS(), root.Close, nil
}

func (l *Library) install(ctx context.Context, scope Scope, title string, replace bool, bundles []bundle) error {
	dir, err := l.skillsFolder(scope)
	if err != nil {
		return err
	}
	return l.change(ctx, scope, dir, title, func(d *draft) error {
		folders, replaced := d.chooseFolders(bundles)
		if len(replaced) > 0 && !replace {
			return msg.New("skill.import_exists", "{folder} has {names} already, so nothing was changed. Replacing deletes those skills' files, with your edits", dir, replaced).Wrapping(ErrExists)
		}
		for _, p := range bundles {
			folder := folders[p.name]
			if slices.Contains(replaced, p.name) {
				if err := d.remove(folder); err != nil {
					return err
				}
			}
			for _, file := range p.files {
				name := path.Join(d.dir, folder, file.name)
				if err := d.Put(name, change.Version{Exists: true, Executable: file.executable, Content: file.content}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// chooseFolders says where each skill goes: in place of the one with its name, or else in a folder that is not in use.
// A folder's name does not tell which skill it holds, since renaming a skill does not move it.
func (d *draft) chooseFolders(bundles []bundle) (folders map[string]string, replaced []string) {
	folders = map[string]string{}
	used := map[string]bool{}
	entries, _ := fs.ReadDir(d.root.FS(), d.dir) // there may be no skills yet
	for _, entry := range entries {
		dir := path.Join(d.dir, entry.Name())
		files, err := fs.ReadDir(d.root.FS(), dir)
		used[strings.ToLower(entry.Name())] = err != nil || len(files) > 0
		if i := slices.IndexFunc(files, func(file fs.DirEntry) bool { return isSkillFile(file.Name()) }); i >= 0 {
			content, _ := fs.ReadFile(d.root.FS(), path.Join(dir, files[i].Name())) // one that is unreadable has no name
			if name, err := checkSkill(content, entry.Name()); err == nil && folders[name] == "" {
				folders[name] = entry.Name()
			}
		}
	}
	for _, p := range bundles {
		if folders[p.name] != "" {
			replaced = append(replaced, p.name)
			continue
		}
		base := strings.ReplaceAll(p.name, ":", "-")
		folder := base
		for n := 2; used[strings.ToLower(folder)]; n++ {
			folder = base + "-" + strconv.Itoa(n)
		}
		folders[p.name], used[strings.ToLower(folder)] = folder, true
	}
	return folders, replaced
}

// packSkill reads a skill's files, and lists the links and sensitive files that it left out.
func (l *Library) packSkill(skill Skill) ([]bundleFile, Problems, error) {
	folder, err := skill.open()
	if err != nil {
		return nil, nil, err
	}
	defer folder.Close()
	p := &packer{tree: folder.Root().FS()}
	files, err := p.pack(".")
	if err != nil {
		return nil, nil, err
	}
	// The SKILL.md itself may be a link.
	content, err := l.Bytes(skill.File, maxSkill)
	files = slices.DeleteFunc(files, func(f bundleFile) bool { return isSkillFile(f.name) })
	return append(files, bundleFile{name: skillFile, content: content}), p.left, err
}

// Export returns the skill as a zip archive of its folder, less links and sensitive files.
func (l *Library) Export(skill Skill) ([]byte, error) {
	files, _, err := l.packSkill(skill)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, file := range files {
		header := &zip.FileHeader{Name: path.Join(skill.Name, file.name), Method: zip.Deflate}
		mode := fs.FileMode(0o644)
		if file.executable {
			mode = 0o755
		}
		header.SetMode(mode)
		entry, err := archive.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(file.content)
		}
		if err != nil {
			return nil, err
		}
	}
	err = archive.Close()
	return packed.Bytes(), err
}
