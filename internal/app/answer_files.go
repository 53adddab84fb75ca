package app

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/document"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/session"
)

const (
	// maxMentions bounds the temporary files that are looked for in one reply, and maxMention the length of a name.
	maxMentions = 200
	maxMention  = 500
)

// keepAnswerFiles copies the temporary files that a reply names, and again those of earlier replies that have changed,
// since the temporary folder goes when the conversation is unloaded.
func (rt *toolRuntime) keepAnswerFiles(c *session.Conversation, reply string) {
	live := &ShownFolders{app: rt.app, workspace: rt.folder.Workspace, own: rt.temporaryMounts()}
	for _, name := range live.temporaryFilesIn(reply) {
		if _, known := rt.answerFiles[name]; !known {
			rt.answerFiles[name] = ""
		}
	}
	for name, version := range rt.answerFiles {
		if now, err := live.Find(name); err != nil || now.Version == version {
			continue
		}
		file, err := live.Read(name)
		if err != nil {
			continue
		}
		rt.answerFiles[name] = file.Version
		if int64(len(file.Start)) < file.Size { // too large
			continue
		}
		if err := rt.app.copiesOf(c.ID()).Save(path.Clean(name), masked(file, c.Masker())); err != nil {
			c.Notify(msg.New("app.answer_file_not_kept", "{name} could not be kept with the conversation: {cause}", name, err))
		}
	}
}

// masked returns a file's bytes, or its masked text if that holds a secret.
func masked(file File, masker *redact.Masker) []byte {
	if text, isText := file.Text(masker); isText && redact.HasPlaceholder(text) && !document.Is(file.Name, file.Start) {
		return []byte(text)
	}
	return file.Start
}

// temporaryFilesIn returns the names in a text, in whatever markup, that mean files in the conversation's own folders.
func (f *ShownFolders) temporaryFilesIn(text string) (names []string) {
	for _, mount := range f.own {
		rest := text
		for range maxMentions {
			at := strings.Index(rest, mount.At+"/")
			if at < 0 {
				break
			}
			line, _, _ := strings.Cut(rest[at:min(len(rest), at+maxMention)], "\n")
			if name := f.temporaryFileAtStart(line); name != "" {
				names = append(names, name)
			}
			rest = rest[at+len(mount.At):]
		}
	}
	return names
}

// temporaryFileAtStart returns the longest such name with which a line starts, as it stands or as a link's address.
func (f *ShownFolders) temporaryFileAtStart(line string) string {
	var starts []string
	for i, c := range line + " " {
		// A word in Korean can follow a name with no space.
		if c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) {
			starts = append(starts, line[:i])
		}
	}
	for _, start := range slices.Backward(starts) {
		unescaped, _ := url.PathUnescape(start) // empty unless it is an address
		for _, name := range slices.Compact([]string{start, unescaped}) {
			if found, err := f.locate(name); err != nil || found.MountedAt == "" {
				continue
			}
			if _, err := f.Find(name); err == nil {
				return name
			}
		}
	}
	return ""
}
