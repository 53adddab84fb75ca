package code

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"ambit/internal/tools/code/lsp"
)

// maxTried is how many of the places where a name stands are looked up to find which symbols it means.
const maxTried = 40

// symbol is what a name in a file means.
type symbol struct {
	name        string
	at          lsp.Location
	definitions []lsp.Location
}

// splitName parts a name such as Server.Close or (*Server).Close into its last word and the one before.
func splitName(qualified string) (container, name string) {
	words := append([]string{"", ""}, strings.FieldsFunc(qualified, func(r rune) bool { return !inWord(r) })...)
	return words[len(words)-2], words[len(words)-1]
}

// occurrences returns where a name stands as a whole word.
func occurrences(text lsp.Text, name string) (found []lsp.Position) {
	content := text.String()
	for from := 0; ; from += len(name) {
		i := strings.Index(content[from:], name)
		if i < 0 {
			return found
		}
		from += i
		before, _ := utf8.DecodeLastRuneInString(content[:from])
		after, _ := utf8.DecodeRuneInString(content[from+len(name):])
		if !inWord(before) && !inWord(after) {
			found = append(found, text.Position(from))
		}
	}
}

// declarations returns the places among candidates at which symbols of that name, in that container if one is given, are declared.
func declarations(symbols []lsp.Symbol, parent, container, name string, candidates []lsp.Position) (found []lsp.Position) {
	for _, s := range symbols {
		owner, own := splitName(s.Name)
		if own == name && (container == "" || container == owner || container == parent) {
			if i := slices.IndexFunc(candidates, func(at lsp.Position) bool { return at.Compare(s.Selection.Start) >= 0 }); i >= 0 {
				found = append(found, candidates[i])
			}
		}
		found = append(found, declarations(s.Children, own, container, name, candidates)...)
	}
	return found
}

// locate finds the one symbol that a name means in a file. line counts from 1, and is 0 if it is not given.
func (in *instance) locate(ctx context.Context, file source, qualified string, line int) (symbol, error) {
	container, name := splitName(qualified)
	if name == "" {
		return symbol{}, errors.New("symbol is missing. Give the name as it stands in the file")
	}
	places := occurrences(file.Text, name)
	// A secret is not looked for, or the answer would confirm a guess at it.
	masked := in.manager.masked(file.Text)
	places = slices.DeleteFunc(places, func(at lsp.Position) bool { return !strings.Contains(masked.Line(at.Line), name) })
	if len(places) == 0 {
		return symbol{}, fmt.Errorf("%s is not in %s. Name a file that declares or uses it; search finds one", name, file.path.Name())
	}
	if line > 0 {
		onLine := slices.DeleteFunc(slices.Clone(places), func(at lsp.Position) bool { return at.Line != line-1 })
		if len(onLine) == 0 {
			return symbol{}, fmt.Errorf("%s is not on line %d. Give one of these as line, or none:%s", name, line, listLines(masked, places))
		}
		places = onLine
	}
	outline, err := in.client.Symbols(ctx, file.path.Abs)
	if err != nil && !isRefusal(err) {
		return symbol{}, err
	}
	all := occurrences(file.Text, name)
	declared := slices.DeleteFunc(declarations(outline, "", container, name, all), func(at lsp.Position) bool { return !slices.Contains(places, at) })
	if len(declared) > 0 {
		places = declared
	} else if qualifies := precededBy(file.Text, container, places); len(qualifies) > 0 {
		places = qualifies
	}
	found, err := in.distinct(ctx, file, name, places)
	switch {
	case err != nil:
		return symbol{}, err
	case len(found) == 0:
		return symbol{}, fmt.Errorf("%s knows no symbol %s in %s. It may stand only in comments or strings there, or come from a package that is not installed", in.Name, name, file.path.Name())
	case found[0].at.Line == found[len(found)-1].at.Line && (len(found) == 1 || line > 0):
		return found[0], nil
	}
	places = nil
	for _, each := range found {
		places = append(places, each.at.Position)
	}
	return symbol{}, fmt.Errorf("%s means %d things in %s. Give the line of one:%s", name, len(found), file.path.Name(), listLines(masked, places))
}

// precededBy keeps the places that are written as container.name or container::name.
func precededBy(text lsp.Text, container string, places []lsp.Position) []lsp.Position {
	return slices.DeleteFunc(slices.Clone(places), func(at lsp.Position) bool {
		before := text.String()[:text.Offset(at)]
		return container == "" || !strings.HasSuffix(before, container+".") && !strings.HasSuffix(before, container+"::")
	})
}

// distinct returns a symbol for each of the definitions to which places lead.
func (in *instance) distinct(ctx context.Context, file source, name string, places []lsp.Position) (found []symbol, _ error) {
	for _, place := range places[:min(len(places), maxTried)] {
		at := lsp.Location{Path: file.path.Abs, Position: place}
		definitions, err := in.client.Definition(ctx, at)
		if err != nil && !isRefusal(err) {
			return nil, err
		}
		same := func(other symbol) bool {
			return slices.ContainsFunc(definitions, func(d lsp.Location) bool { return slices.Contains(other.definitions, d) })
		}
		if len(definitions) > 0 && !slices.ContainsFunc(found, same) {
			found = append(found, symbol{name, at, definitions})
		}
	}
	return found, nil
}

func isRefusal(err error) bool {
	_, is := errors.AsType[lsp.Refusal](err)
	return is
}

func listLines(masked lsp.Text, places []lsp.Position) string {
	const most = 15
	var lines []string
	for _, at := range places {
		lines = append(lines, fmt.Sprintf("\n%d: %s", at.Line+1, oneLine(masked.Line(at.Line), maxLine)))
	}
	lines = slices.Compact(lines)
	return strings.Join(lines[:min(len(lines), most)], "")
}
