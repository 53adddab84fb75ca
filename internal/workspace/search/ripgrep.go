package search

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"regexp/syntax"
	"runtime"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"ambit/internal/edit"
	"ambit/internal/proc"
	"ambit/internal/workspace"
)

const (
	// minRipgrepBytes is the least text for which starting a process pays.
	minRipgrepBytes = 256 << 10
	ripgrepTimeout  = 30 * time.Second
)

// prefilter asks ripgrep which files can match. It is told each file by name, so
// it sees nothing that the listing left out. Files that it fails on are all kept.
func (f *Finder) prefilter(ctx context.Context, dir workspace.Path, files []candidate, pattern *Pattern) []candidate {
	var total int64
	for _, file := range files {
		total += file.Size
	}
	if f.Ripgrep == "" || total < minRipgrepBytes {
		return files
	}
	var kept []candidate
	for options := pattern.ripgrepOptions(); len(files) > 0; {
		names, taken := commandLine(files)
		matching, ok := f.runRipgrep(ctx, dir, options, names)
		for _, file := range files[:taken] {
			ruledOut := ok && file.Size <= edit.MaxSize && !matching["./"+file.Rel]
			// Without literals, a match may lie in a placeholder, which ripgrep cannot see.
			if file.onlyMasked = ruledOut; !ruledOut || len(pattern.literals) == 0 {
				kept = append(kept, file)
			}
		}
		files = files[taken:]
	}
	return kept
}

// commandLine takes as many files as one command can name. It leaves out very
// large ones, which are mostly binary and then quicker to turn away here.
func commandLine(files []candidate) (names []string, taken int) {
	room := 400 << 10
	if runtime.GOOS == "windows" {
		room = 20 << 10
	}
	for ; taken < len(files) && room > 0; taken++ {
		if file := files[taken]; file.Size <= edit.MaxSize {
			names = append(names, "./"+file.Rel)
			room -= len(file.Rel) + 12 // with its prefix, ending and pointer
		}
	}
	return names, taken
}

func (f *Finder) runRipgrep(ctx context.Context, dir workspace.Path, options, names []string) (matching map[string]bool, ok bool) {
	if len(names) == 0 {
		return nil, false
	}
	argv := append([]string{f.Ripgrep, "--no-config", "--no-ignore", "--no-mmap", "--text", "--files-with-matches", "--null"}, options...)
	var output bytes.Buffer
	exit, err := proc.Run(ctx, proc.Cmd{
		Path: f.Ripgrep, Argv: append(append(argv, "--"), names...), Dir: dir.Abs, Stdout: &output, Timeout: ripgrepTimeout,
	})
	matching = map[string]bool{}
	for name := range strings.SplitSeq(output.String(), "\x00") {
		matching[name] = true
	}
	return matching, err == nil && !exit.TimedOut && (exit.Code == 0 || exit.Code == 1)
}

func (p *Pattern) ripgrepOptions() []string {
	// Ripgrep sees bytes, so any file that may have a UTF-16 or UTF-32 byte-order mark is left for a closer look.
	options := []string{"--encoding=none", `--regexp=(?-u:\xFF\xFE|\xFE\xFF)`}
	literals := p.ownLiterals()
	if len(literals) == 0 {
		var translated strings.Builder
		translate(&translated, p.tree)
		return append(options, "--regexp="+translated.String())
	}
	if p.folded {
		options = append(options, "--ignore-case")
	}
	for _, literal := range literals {
		options = append(options, "--regexp", regexp.QuoteMeta(string(literal)))
	}
	return options
}

// translate writes, in ripgrep's syntax, an expression that matches wherever tree
// does. Every class is spelled out, since \d, \w, \b and others differ between
// the two, and assertions are dropped, since line ends and word bounds do.
func translate(out *strings.Builder, tree *syntax.Regexp) {
	out.WriteString("(?:")
	defer out.WriteString(")")
	switch tree.Op {
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			ranges := []rune{r, r}
			for other := unicode.SimpleFold(r); other != r && tree.Flags&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
				ranges = append(ranges, other, other)
			}
			translateClass(out, ranges)
		}
	case syntax.OpCharClass:
		translateClass(out, tree.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		translateClass(out, []rune{0, unicode.MaxRune})
	case syntax.OpConcat, syntax.OpCapture, syntax.OpAlternate:
		for i, sub := range tree.Sub {
			if i > 0 && tree.Op == syntax.OpAlternate {
				out.WriteByte('|')
			}
			translate(out, sub)
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest:
		translate(out, tree.Sub[0])
		out.WriteByte("*+?"[tree.Op-syntax.OpStar])
	case syntax.OpRepeat:
		translate(out, tree.Sub[0])
		if tree.Max < 0 {
			fmt.Fprintf(out, "{%d,}", tree.Min)
		} else {
			fmt.Fprintf(out, "{%d,%d}", tree.Min, tree.Max)
		}
	}
}

func translateClass(out *strings.Builder, ranges []rune) {
	undecodable := false
	out.WriteString("(?:[")
	for i := 0; i < len(ranges); i += 2 {
		fmt.Fprintf(out, `\x{%X}-\x{%X}`, ranges[i], ranges[i+1])
		undecodable = undecodable || ranges[i] <= utf8.RuneError && utf8.RuneError <= ranges[i+1]
	}
	if len(ranges) == 0 {
		out.WriteString(`\x00`)
	}
	out.WriteByte(']')
	if undecodable {
		out.WriteString(`|(?-u:[\x80-\xFF]+)`)
	}
	out.WriteByte(')')
}
