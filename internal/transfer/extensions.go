package transfer

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"ambit/internal/extension"
	"ambit/internal/extension/memory"
	"ambit/internal/msg"
	"ambit/internal/store"
)

const (
	memoryName = "memory.md"
	// maxExtensions bounds the bytes of an export's extensions, which an import holds in memory.
	maxExtensions = 256 << 20
)

func (h Home) memory() memory.Memory { return memory.Memory{Library: h.Library, Masker: h.Masker} }

func sizeOf(p extension.Portable) (bytes int) {
	for _, file := range p.Files {
		bytes += len(file.Content)
	}
	return bytes
}

// extensions returns the memory, the global extensions and the user's choices about them.
func (h Home) extensions(ctx context.Context) (lines []line, _ error) {
	remembered, left := h.memory().PromptText()
	if remembered != "" {
		lines = append(lines, line{Memory: remembered})
	}
	portables, problems := h.Library.Portables(ctx)
	for _, problem := range append(left, problems...) {
		lines = append(lines, line{LeftOut: &Item{KindFile, problem.Path}})
	}
	room, layout := maxExtensions, extension.Layout{}
	for _, p := range portables {
		if sizeOf(p) > room || p.Check() != nil || !layout.Take(p.Places()) { // an import would refuse the whole file
			lines = append(lines, line{LeftOut: &Item{p.Kind, p.Name}})
			continue
		}
		room -= sizeOf(p)
		lines = append(lines, line{Extension: &p})
	}
	roots, err := h.Store.Roots(ctx)
	if err != nil {
		return nil, err
	}
	if json.Valid([]byte(roots)) {
		lines = append(lines, line{Roots: json.RawMessage(roots)})
	}
	off, err := h.Store.AllOptedOut(ctx)
	for _, each := range off {
		if each.Kind != store.GuardHook {
			lines = append(lines, line{SwitchedOff: &each})
		}
	}
	return lines, err
}

// extension notes one that is new here, to be written once the whole export has been read.
func (im *importer) extension(p extension.Portable) error {
	if err := p.Check(); err != nil {
		return bad(err)
	}
	item := Item{p.Kind, p.Name}
	if im.extensionBytes += sizeOf(p); im.extensionBytes > maxExtensions {
		return bad(msg.New("import.extensions_too_large", "its extensions are over the limit of {limit} MB", maxExtensions>>20))
	}
	if im.has(p) || slices.Contains(im.Added, item) {
		im.Kept = append(im.Kept, item)
		return nil
	}
	if !im.layout.Take(p.Places()) {
		return bad(msg.New("import.extension_collides", "the extension {name:.80q} would be written in the place of another", p.Name))
	}
	im.Added, im.extensions = append(im.Added, item), append(im.extensions, p)
	return nil
}

// remember drafts adding the lines that the memory here lacks.
func (im *importer) remember(theirs string) {
	item := Item{KindMemory, memoryName}
	ours, _ := im.home.memory().PromptText()
	if ours != "" {
		known := strings.Split(ours, "\n")
		theirs = strings.Join(slices.DeleteFunc(strings.Split(theirs, "\n"), func(l string) bool { return slices.Contains(known, l) }), "\n")
	}
	if strings.TrimSpace(theirs) == "" {
		return
	}
	change, err := im.home.memory().Propose("", theirs)
	if err != nil { // together they are too large, or the file here cannot be read
		im.Kept = append(im.Kept, item)
		return
	}
	im.Added, im.memory = append(im.Added, item), &change
}

// switchOff takes a choice that only restricts, unless it is about a skill that was here before.
func (im *importer) switchOff(theirs store.OptedOut) error {
	if theirs.Kind != store.DisabledSkill && theirs.Kind != store.DeclinedHash || theirs.Workspace != "" && !absolute(theirs.Workspace) {
		return bad(msg.New("import.switched_off", "the choice to switch off {name:.80q} cannot be read", theirs.Name))
	}
	if theirs.Workspace == "" && im.has(extension.Portable{Kind: extension.PortableSkill, Name: theirs.Name}) && theirs.Kind == store.DisabledSkill {
		return nil
	}
	added, err := im.in.OptOut(theirs)
	if added {
		im.Added = append(im.Added, Item{KindSwitchedOff, theirs.Name})
	}
	return err
}

// roots are a permission, since they say which files are obeyed, and which deny rules.
func (im *importer) roots(theirs json.RawMessage) error {
	encoded, err := extension.CheckRoots(theirs)
	if err != nil {
		return bad(err)
	}
	added, err := im.in.Roots(encoded)
	im.keptUnless(added, KindRoots, "")
	return im.listing(KindRoots, "", encoded)(added, err)
}

// writeFiles follows the transaction. If it fails, importing again adds the rest.
func (im *importer) writeFiles(ctx context.Context) error {
	failed := func(name string, err error) error {
		return msg.New("import.unwritten", "the records were imported, but {name} could not be written: {cause}. Import the file again to add the rest", name, err)
	}
	if im.memory != nil {
		if err := im.home.memory().Apply(ctx, *im.memory, "", "Imported"); err != nil {
			return failed(memoryName, err)
		}
	}
	for _, p := range im.extensions {
		if err := im.home.Library.Adopt(p); err != nil {
			return failed(p.Name, err)
		}
	}
	return nil
}
