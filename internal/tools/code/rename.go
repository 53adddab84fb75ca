package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ambit/internal/tools/code/lsp"
	"ambit/internal/tools/files"
)

// rename asks the server for the edits, and changes nothing itself.
func (m *Manager) rename(ctx context.Context, in input) (rewrites []files.Rewrite, text string, _ error) {
	if strings.ContainsFunc(in.RenameTo, func(r rune) bool { return !inWord(r) }) || in.RenameTo == "" {
		return nil, "", errors.New("rename_to must be the new name alone, such as parseConfig")
	}
	file, server, err := m.open(in.Path)
	if err != nil {
		return nil, "", err
	}
	err = server.ask(ctx, file.path.Name(), in.Symbol, func(ctx context.Context, file source) error {
		found, err := server.locate(ctx, file, in.Symbol, in.Line)
		if err != nil {
			return err
		}
		edits, err := server.renameEdits(ctx, found, in.RenameTo)
		if err != nil {
			return err
		}
		if rewrites, err = server.rewrites(ctx, edits); err != nil {
			return err
		}
		text, err = server.describeRename(ctx, found.name, in.RenameTo, rewrites)
		return err
	})
	return rewrites, text, err
}

// renameEdits renames at the definition, since at an import a server may only add an alias.
func (in *instance) renameEdits(ctx context.Context, found symbol, name string) (map[string][]lsp.TextEdit, error) {
	at := found.at
	for _, definition := range found.definitions {
		file, err := in.manager.read(definition.Path)
		if err != nil {
			return nil, fmt.Errorf("%s is defined in a file that a rename cannot change: %w", found.name, err)
		}
		if at == found.at && !slices.Contains(found.definitions, at) && slices.Contains(occurrences(file.Text, found.name), definition.Position) {
			at = definition
		}
	}
	if _, err := in.show(ctx, at.Path); err != nil {
		return nil, err
	}
	edits, err := in.client.Rename(ctx, at, name)
	if err == nil && len(edits) == 0 {
		err = lsp.Refusal("it finds nothing to rename")
	}
	return edits, err
}

// rewrites applies edits to the files' texts. It fails unless those are the texts that the server has worked from.
func (in *instance) rewrites(ctx context.Context, edits map[string][]lsp.TextEdit) (rewrites []files.Rewrite, _ error) {
	m := in.manager
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		file, err := m.read(path)
		if err == nil && slices.Contains(strings.Split(file.path.Rel, "/"), "node_modules") {
			err = errors.New("it is part of an installed package")
		}
		if err != nil {
			return nil, fmt.Errorf("nothing was renamed, since %s would have to change, and %w", oneLine(cmp.Or(file.path.Rel, path), maxMessage), err)
		}
		after, err := file.Apply(edits[path])
		if err != nil {
			return nil, err
		}
		rewrites = append(rewrites, files.Rewrite{Name: file.path.Name(), Before: []byte(file.mark + file.String()), After: []byte(file.mark + after)})
	}
	if now, _ := in.scan(ctx, m.Workspace.Dir()); !maps.Equal(now, in.files) {
		return nil, errors.New("nothing was renamed, since files changed meanwhile. Try again")
	}
	return rewrites, nil
}

// describeRename also says where the old name is left: in comments, strings, aliases and other symbols.
func (in *instance) describeRename(ctx context.Context, old, name string, rewrites []files.Rewrite) (string, error) {
	const maxLeft = 10
	m := in.manager
	mentioning, err := in.related(ctx, old, true)
	if err != nil {
		return "", err
	}
	var changed, left []string
	after := map[string]string{}
	for _, rewrite := range rewrites {
		changed, after[rewrite.Name] = append(changed, rewrite.Name), string(rewrite.After)
	}
	for _, path := range mentioning {
		file, _ := m.read(path) // one that is gone mentions nothing
		if text, isChanged := after[file.path.Name()]; isChanged {
			file.Text = lsp.NewText(text)
		}
		masked := m.masked(file.Text)
		for _, at := range occurrences(masked, old) {
			left = append(left, fmt.Sprintf("%s:%d: %s", oneLine(file.path.Name(), maxMessage), at.Line+1, oneLine(masked.Line(at.Line), maxLine)))
		}
	}
	text := fmt.Sprintf("Renamed %s to %s in %s: %s", old, name, count(len(changed), "file"), oneLine(strings.Join(changed, ", "), maxHover))
	if left = slices.Compact(left); len(left) > 0 {
		text += fmt.Sprintf("\n%s still stands on %s of code or comments:\n%s", old, count(len(left), "line"), strings.Join(left[:min(len(left), maxLeft)], "\n"))
	}
	if n := in.index.countWithheld(); n > 0 {
		text += fmt.Sprintf("\nNot looked at: %s, sensitive or restricted. A use there keeps the old name; tell the user.", count(n, "source file"))
	}
	return text, nil
}
