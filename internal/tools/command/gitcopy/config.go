package gitcopy

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"ambit/internal/msg"
)

var (
	sectionLine = lazyRegexp(`^\[([a-zA-Z]+)(?: "([^"\\\x00-\x1f]+)")?\]$`)
	settingLine = lazyRegexp(`^([a-zA-Z][a-zA-Z0-9-]*) = ([^"\\;#\x00-\x1f]*)$`)
	// harmlessKey matches the settings that name no program, file or server, whatever their value. A star stands for a subsection.
	harmlessKey = lazyRegexp(`^(?:user\.(?:name|email)|branch\.\*\.(?:merge|rebase|description|vscode-merge-base)|submodule\.(?:\*\.)?active|remote\.\*\.(?:fetch|tagopt)|` +
		`core\.(?:filemode|ignorecase|symlinks|autocrlf|eol|safecrlf|quotepath|logallrefupdates|precomposeunicode|sparsecheckout|sparsecheckoutcone)|` +
		`pull\.(?:rebase|ff)|push\.autosetupremote|merge\.(?:conflictstyle|ff)|rebase\.(?:autostash|autosquash|updaterefs)|rerere\.(?:enabled|autoupdate)|` +
		`diff\.(?:algorithm|renames|colormoved|indentheuristic|mnemonicprefix)|index\.sparse|init\.defaultbranch|advice\.\w+|color\.\w+|lfs\.repositoryformatversion)$`)
	serverURL = lazyRegexp(`^(?:(?:https?|ssh|git)://\w[\w.:@/~%+-]*|\w[\w.-]*@\w[\w.-]*:[\w./~+-]+)$`)
)

// setting is a line of a configuration file that can be read in only one way. Other lines have no key.
type setting struct {
	// section is the header as it was written, and subsection the name in it.
	section, subsection string
	key, value          string
	line                string
}

// readSettings leaves out empty lines and plain headers. It never takes for a setting what Git might read otherwise.
func readSettings(config []byte) (settings []setting) {
	var section, prefix, subsection string
	continued := false
	for line := range strings.Lines(string(config)) {
		line = strings.TrimSuffix(line, "\n")
		trimmed := strings.Trim(line, " \t")
		header, pair := sectionLine().FindStringSubmatch(trimmed), settingLine().FindStringSubmatch(trimmed)
		s := setting{section: section, line: line}
		switch {
		case continued || header == nil && pair == nil && strings.Contains(line, "["):
			// It may begin another section.
			section, prefix = section+"\n"+line, ""
		case header != nil:
			section, prefix, subsection = trimmed, strings.ToLower(header[1])+".", header[2]
			if subsection != "" {
				prefix += "*."
			}
			continue
		case trimmed == "":
			continue
		case pair != nil && prefix != "":
			s.subsection, s.key, s.value = subsection, prefix+strings.ToLower(pair[1]), pair[2]
		}
		settings = append(settings, s)
		continued = strings.HasSuffix(strings.TrimSuffix(line, "\r"), `\`)
	}
	return settings
}

// isHarmlessConfig says that a configuration file is the same but for harmless settings.
func (r *reviewer) isHarmlessConfig(gitDir string, change Change) bool {
	before, after := readSettings(change.Before.Bytes), readSettings(change.After.Bytes)
	isHarmless := func(s setting) bool {
		switch s.key {
		case "extensions.worktreeconfig":
			// A sparse checkout turns it on. Turning it off would take settings of the user's away.
			return s.value == "true" && !bytes.Contains(bytes.ToLower(change.Before.Bytes), []byte("worktreeconfig"))
		case "branch.*.remote":
			// Git takes the name of a remote that has no URL for a URL.
			return s.value == "." || slices.ContainsFunc(after, func(other setting) bool { return other.key == "remote.*.url" && other.subsection == s.value })
		case "submodule.*.url":
			return serverURL().MatchString(s.value)
		}
		return harmlessKey().MatchString(s.key) || !change.Before.Exists && path.Base(change.Path) == "config" && r.isOfNewSubmodule(gitDir, s)
	}
	return slices.Equal(slices.DeleteFunc(before, isHarmless), slices.DeleteFunc(slices.Clone(after), isHarmless))
}

func (r *reviewer) isOfNewSubmodule(gitDir string, s setting) bool {
	if _, isWorktree := r.parentOf(gitDir); gitDir == "." || isWorktree {
		return false
	}
	switch s.key {
	case "core.repositoryformatversion":
		return s.value == "0"
	case "core.bare":
		return s.value == "false"
	case "core.worktree":
		return r.isInside(gitDir, []byte(s.value))
	}
	return s.key == "remote.*.url" && serverURL().MatchString(s.value)
}

// Lasting names the settings and hooks among some changes, which undo does not take back.
// Of harmless ones it names only a working tree's own settings, since a sparse checkout decides which files there are.
func (c *Copy) Lasting(changes []Change, approved bool) (names []*msg.Message) {
	var hooks []string
	for _, change := range changes {
		_, name := c.locate(change.Path)
		shown := path.Join(c.Repository.Name, change.Path)
		switch {
		case name == "config.worktree" || approved && name == "config":
			names = append(names, msg.New("gap.git_settings", "Git's settings in {path} ({names})", shown, strings.Join(changedKeys(change), ", ")))
		case approved && strings.HasPrefix(name, "hooks/"):
			hooks = append(hooks, shown)
		}
	}
	if len(hooks) > 0 {
		names = append(names, msg.New("gap.git_hooks", "Git's hooks ({paths})", strings.Join(hooks, ", ")))
	}
	return names
}

// changedKeys leaves out subsections and values, which may hold credentials.
func changedKeys(change Change) (keys []string) {
	before, after := readSettings(change.Before.Bytes), readSettings(change.After.Bytes)
	for _, s := range slices.Concat(before, after) {
		if !slices.Contains(before, s) || !slices.Contains(after, s) {
			keys = append(keys, cmp.Or(s.key, "…"))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
