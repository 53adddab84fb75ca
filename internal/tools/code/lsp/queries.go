package lsp

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"
)

func (at Location) params() object {
	return object{"textDocument": document{uriOf(at.Path)}, "position": at.Position}
}

// Symbols returns a file's declarations, in its order.
func (c *Client) Symbols(ctx context.Context, path string) (symbols []Symbol, _ error) {
	err := c.call(ctx, "textDocument/documentSymbol", object{"textDocument": document{uriOf(path)}}, &symbols)
	normalize(symbols)
	return symbols, err
}

func normalize(symbols []Symbol) {
	for i, symbol := range symbols {
		if symbol.Location != nil {
			symbols[i].Range, symbols[i].Selection = symbol.Location.Range, symbol.Location.Range
		}
		normalize(symbol.Children)
	}
	sort.SliceStable(symbols, func(i, j int) bool { return symbols[i].Range.Start.Compare(symbols[j].Range.Start) < 0 })
}

// Definition returns where the symbol at a place is declared.
func (c *Client) Definition(ctx context.Context, at Location) ([]Location, error) {
	return c.locations(ctx, "textDocument/definition", at.params())
}

// References returns where the symbol at a place is declared and used.
func (c *Client) References(ctx context.Context, at Location) ([]Location, error) {
	params := at.params()
	params["context"] = object{"includeDeclaration": true}
	return c.locations(ctx, "textDocument/references", params)
}

func (c *Client) locations(ctx context.Context, method string, params object) (found []Location, _ error) {
	var answer oneOrMany[location]
	err := c.call(ctx, method, params, &answer)
	for _, each := range answer {
		found = append(found, Location{pathOf(each.URI), each.Range.Start})
	}
	sort.SliceStable(found, func(i, j int) bool {
		return cmp.Or(cmp.Compare(found[i].Path, found[j].Path), found[i].Compare(found[j].Position)) < 0
	})
	return slices.Compact(found), err
}

// Hover returns the type and the documentation of the symbol at a place.
func (c *Client) Hover(ctx context.Context, at Location) (string, error) {
	var answer struct{ Contents oneOrMany[markup] }
	err := c.call(ctx, "textDocument/hover", at.params(), &answer)
	var parts []string
	for _, part := range answer.Contents {
		for line := range strings.Lines(string(part)) {
			if !strings.HasPrefix(line, "```") { // some send Markdown unasked
				parts = append(parts, strings.TrimSpace(line))
			}
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n")), err
}

// Rename returns, by file, the edits that would rename the symbol at a place.
func (c *Client) Rename(ctx context.Context, at Location, name string) (map[string][]TextEdit, error) {
	var answer workspaceEdit
	params := at.params()
	params["newName"] = name
	if err := c.call(ctx, "textDocument/rename", params, &answer); err != nil {
		return nil, err
	}
	edits := map[string][]TextEdit{}
	for _, change := range answer.DocumentChanges {
		if change.Kind != "" {
			return nil, Refusal("that would also move files, which a rename here does not do")
		}
		path := pathOf(change.TextDocument.URI)
		edits[path] = append(edits[path], change.Edits...)
	}
	if len(answer.DocumentChanges) == 0 {
		for uri, each := range answer.Changes {
			edits[pathOf(uri)] = each
		}
	}
	return edits, nil
}
