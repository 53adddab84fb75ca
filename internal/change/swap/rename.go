package swap

import (
	"io/fs"
	"path"
	"time"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
)

// renameSources finds, for each file that the moves create, a file with the same content and mode
// that they take from its path. One with the same name is preferred.
//
// A file that replaces another has no source: it must get a new date, or build tools would miss the change.
func renameSources(moves []Move) map[string]Move {
	type key struct {
		sum  blob.Sum
		mode fs.FileMode
		name string
	}
	sources, taken := map[string]Move{}, map[string]bool{}
	for _, nameOf := range []func(string) string{path.Base, func(string) string { return "" }} {
		leaving := map[key][]Move{}
		for _, m := range moves {
			if m.From.Kind == File && !m.From.SameContent(m.To) && !taken[m.Path] {
				k := key{m.From.Sum, m.From.Mode, nameOf(m.Path)}
				leaving[k] = append(leaving[k], m)
			}
		}
		for _, m := range moves {
			k := key{m.To.Sum, m.To.Mode, nameOf(m.Path)}
			_, paired := sources[m.Path]
			if same := leaving[k]; len(same) > 0 && !paired && m.To.Kind == File && !m.From.HasContent() {
				sources[m.Path], taken[same[0].Path], leaving[k] = same[0], true, same[1:]
			}
		}
	}
	return sources
}

// stageRename stages the source's own file, so that it keeps its inode, date and attributes.
// The source stays in place meanwhile, so the order of writes is that of any other Move.
func (w Writer) stageRename(round *durable.SyncGroup, m, source Move, temp string) error {
	// If it has other links, equal content may be chance, and a link would tie unrelated files together.
	if !source.From.Linked && w.Root.Link(source.Path, temp) == nil {
		round.Folder(w.Root.Open, temp) // syncs it without opening it for writing
		return nil
	}
	m.To.Owner = source.From.Owner
	if err := w.stage(round, m, temp); err != nil {
		return err
	}
	return w.Root.Chtimes(temp, time.Time{}, source.From.info.ModTime())
}
