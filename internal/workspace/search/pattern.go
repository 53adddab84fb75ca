package search

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"ambit/internal/redact"
)

const (
	maxPattern  = 8 << 10
	maxLiterals = 16
	// minLiteral is the shortest literal that rules out enough text to be worth looking for.
	minLiteral = 3
)

// Pattern is a compiled regular expression with its prefilter.
type Pattern struct {
	regexp *regexp.Regexp
	// literals, if any, are strings of which every matching line has one, even before it is masked.
	literals [][]byte
	// folded says that literals are in lower case and stand for any case.
	folded bool
}

// Compile reads a pattern in RE2 syntax.
func Compile(pattern string, ignoreCase bool) (*Pattern, error) {
	if pattern == "" {
		return nil, errors.New("the pattern is empty. Give a regular expression, or use list_files to find files by name")
	}
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("the pattern is longer than the limit of %d bytes. Search for a part of it", maxPattern)
	}
	if ignoreCase {
		pattern = "(?i)" + pattern
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("%w. The syntax is RE2, without lookaround or backreferences; put \\ before any of ()[]{}.*+?|^$ that is meant literally", err)
	}
	tree, _ := syntax.Parse(pattern, syntax.Perl) // it has just compiled
	if needsLineEnd(tree) {
		return nil, errors.New("the pattern holds a line end, but each line is matched by itself. Search for one of the lines")
	}
	p := &Pattern{regexp: compiled, folded: foldsCase(tree)}
	if literals := p.required(tree); shortest(literals) >= minLiteral {
		if p.folded {
			literals = append(literals, foldedIntoASCII()...)
		}
		for _, literal := range literals {
			p.literals = append(p.literals, []byte(literal))
		}
	}
	p.folded = p.folded && len(p.literals) > 0
	return p, nil
}

// ownLiterals is literals without those that are foldedIntoASCII.
func (p *Pattern) ownLiterals() [][]byte {
	if p.folded {
		return p.literals[:len(p.literals)-len(foldedIntoASCII())]
	}
	return p.literals
}

// indexable says that signatures can rule files out.
func (p *Pattern) indexable() bool {
	return len(p.literals) > 0 && !slices.ContainsFunc(p.ownLiterals(), func(literal []byte) bool { return len(literal) <= gramLength })
}

// foldedIntoASCII returns the only characters outside ASCII whose other case is inside it.
func foldedIntoASCII() []string { return []string{"\u017F", "\u212A"} }

func needsLineEnd(tree *syntax.Regexp) bool {
	if tree.Op == syntax.OpConcat || tree.Op == syntax.OpCapture {
		return slices.ContainsFunc(tree.Sub, needsLineEnd)
	}
	return tree.Op == syntax.OpLiteral && slices.Contains(tree.Rune, '\n')
}

func foldsCase(tree *syntax.Regexp) bool {
	return tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(tree.Sub, foldsCase)
}

// required returns literals of which every match of tree has one, or nil.
func (p *Pattern) required(tree *syntax.Regexp) (literals []string) {
	switch tree.Op {
	case syntax.OpLiteral:
		return p.usablePart(string(tree.Rune))
	case syntax.OpCapture, syntax.OpPlus:
		return p.required(tree.Sub[0])
	case syntax.OpRepeat:
		if tree.Min > 0 {
			return p.required(tree.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range tree.Sub {
			if these := p.required(sub); shortest(these) > shortest(literals) {
				literals = these
			}
		}
	case syntax.OpAlternate:
		for _, sub := range tree.Sub {
			these := p.required(sub)
			if literals = append(literals, these...); these == nil || len(literals) > maxLiterals {
				return nil
			}
		}
	}
	return literals
}

// usablePart returns the longest part of a literal that can only come from a
// file's own bytes, not from a placeholder or the mark for undecodable ones.
func (p *Pattern) usablePart(literal string) (best []string) {
	for part := range strings.FieldsFuncSeq(literal, func(r rune) bool { return r == utf8.RuneError || p.folded && r >= utf8.RuneSelf }) {
		if redact.MayOverlap(part) {
			part = strings.Trim(part, "[]")
		}
		if p.folded {
			part = strings.ToLower(part)
		}
		if len(part) > shortest(best) && !redact.MayOverlap(part) {
			best = []string{part}
		}
	}
	return best
}

func shortest(literals []string) int {
	if len(literals) == 0 {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b string) int { return len(a) - len(b) }))
}

// overlap is by how much the pieces of a text must overlap for each literal and each gram to be whole in one.
func (p *Pattern) overlap() int {
	most := gramLength
	for _, literal := range p.literals {
		most = max(most, len(literal))
	}
	return most
}
