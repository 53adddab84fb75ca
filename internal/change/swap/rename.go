package swap

import (
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
)

// renameSources finds, for each file that the moves create, a file with the same content and mode
// that they take from its path. One with the same name is preferred.
//
// A file that replaces another has no source: it must get a new date, or build tools would miss the change.
// A stamp names one file, which keeps its date anyway, so neither that nor the mode matters for it.
func renameSources(moves []Move) map[string]Move {
	type key struct {
		sum  blob.Sum
		mode fs.FileMode
		name string
	}
	keyOf := func(s State, name string) key {
		if s.Sum.IsStamp() {
			return key{s.Sum, 0, name}
		}
		return key{s.Sum, s.Mode, name}
	}
	sources, taken := map[string]Move{}, map[string]bool{}
	for _, nameOf := range []func(string) string{path.Base, func(string) string { return "" }} {
		leaving := map[key][]Move{}
		for _, m := range moves {
			if m.From.Kind == File && !m.From.SameContent(m.To) && !taken[m.Path] {
				k := keyOf(m.From.State, nameOf(m.Path))
				leaving[k] = append(leaving[k], m)
			}
		}
		for _, m := range moves {
			k := keyOf(m.To, nameOf(m.Path))
			_, paired := sources[m.Path]
			if same := leaving[k]; len(same) > 0 && !paired && m.To.Kind == File && (!m.From.HasContent() || m.To.Sum.IsStamp() && m.Replaces()) {
				sources[m.Path], taken[same[0].Path], leaving[k] = same[0], true, same[1:]
			}
		}
	}
	return sources
}

// Carried returns the stamped files that the moves only take to another path, as a map from the new path to the old.
// They need no saved copy.
func Carried(moves []Move) map[string]string {
	carried := map[string]string{}
	if !slices.ContainsFunc(moves, func(m Move) bool { return m.To.Sum.IsStamp() }) {
		return carried
	}
	for to, source := range renameSources(moves) {
		if source.From.Sum.IsStamp() {
			carried[to] = source.Path
		}
	}
	return carried
}

// stageRename stages the source's own file, so that it keeps its inode, date and attributes.
// The source stays in place meanwhile, so the order of writes is that of any other Move.
func (w Writer) stageRename(round *durable.SyncGroup, m, source Move, temp string) error {
	stamped := m.To.Sum.IsStamp()
	// If it has other links, an equal hash may be chance, and a link would tie unrelated files together.
	if (stamped || !source.From.Linked) && source.From.Mode == m.To.Mode && w.Root.Link(source.Path, temp) == nil {
		if !stamped {
			round.Folder(w.Root.Open, temp) // syncs it without opening it for writing
		}
		return nil
	}
	m.To.Owner = source.From.Owner
	return w.stage(round, m, temp, source.From.info.ModTime(), func(f *os.File) error {
		if !stamped {
			return w.Blobs.Copy(f, m.To.Sum)
		}
		content, err := Open(w.Root, source.Path, File)
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.Copy(f, content)
		return err
	})
}
