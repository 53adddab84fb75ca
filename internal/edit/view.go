package edit

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"ambit/internal/redact"
)

// view is a Text as a model is shown it: with usual line ends, made valid, then masked.
type view struct {
	masker              *redact.Masker
	ends, valid, masked layer
}

func (t *Text) view(masker *redact.Masker) *view {
	ends := endsLayer(t.text, lineSeparator(t.text))
	valid := validLayer(ends.text)
	var splices []splice
	for _, secret := range masker.Find(valid.text) {
		splices = append(splices, splice{span{secret.Start, secret.End}, secret.Placeholder})
	}
	return &view{masker, ends, valid, newLayer(valid.text, splices)}
}

func (v *view) text() string { return v.masked.text }

// CheckNewFile refuses content for a new file if it has a placeholder.
func CheckNewFile(content string) error {
	if found := redact.Placeholders(content); len(found) > 0 {
		return misplaced(found[0].Placeholder)
	}
	return nil
}

func misplaced(placeholder string) error {
	return fmt.Errorf("%s stands for a hidden secret and cannot be written, copied or moved. Keep it on its own line with the same text before it, "+
		"or leave it out; if the secret is needed elsewhere, read it from a variable or ask the user to put it there", placeholder)
}

// appendSplices appends the splices that turn the shown text at place into
// replacement. They go around each secret whose placeholder stays in its place.
func (v *view) appendSplices(splices []splice, place span, replacement string) ([]splice, error) {
	secrets := v.masked.swaps[v.masked.before(place.start):v.masked.before(place.end)]
	from, done := place.start, 0
	for _, found := range redact.Placeholders(replacement) {
		i := v.secretAtSamePlace(secrets, place, replacement, found)
		if i < 0 {
			if !strings.Contains(v.valid.text, found.Placeholder) {
				return nil, misplaced(found.Placeholder)
			}
			continue // text of that shape is really in the file
		}
		splices = v.appendAroundUndecodable(splices, span{from, secrets[i].shown.start}, replacement[done:found.Start])
		from, done, secrets = secrets[i].shown.end, found.End, secrets[i+1:]
	}
	return v.appendAroundUndecodable(splices, span{from, place.end}, replacement[done:]), nil
}

// secretAtSamePlace returns the index of the secret whose place a placeholder in the
// replacement has, or -1. It has it if the same text precedes it on its line, or
// if it is on the same line of a replacement that adds and removes no lines.
func (v *view) secretAtSamePlace(secrets []swap, place span, replacement string, found redact.Span) int {
	lead := func(text string) string { return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:]) }
	lines := func(text string) int { return strings.Count(text, "\n") }
	for i, secret := range secrets {
		if v.text()[secret.shown.start:secret.shown.end] != found.Placeholder {
			continue
		}
		before, after := v.text()[place.start:secret.shown.start], v.text()[secret.shown.end:place.end]
		if lead(before) == lead(replacement[:found.Start]) ||
			lines(before) == lines(replacement[:found.Start]) && lines(after) == lines(replacement[found.End:]) {
			return i
		}
	}
	return -1
}

// appendAroundUndecodable leaves undecodable bytes alone where the new text repeats every mark for them.
func (v *view) appendAroundUndecodable(splices []splice, place span, text string) []splice {
	old := v.text()[place.start:place.end]
	if marks := strings.Count(text, undecodable); marks == strings.Count(old, undecodable) {
		for range marks {
			var kept, part string
			kept, old, _ = strings.Cut(old, undecodable)
			part, text, _ = strings.Cut(text, undecodable)
			splices = v.appendNarrowed(splices, span{place.start, place.start + len(kept)}, part)
			place.start += len(kept) + len(undecodable)
		}
	}
	return v.appendNarrowed(splices, place, text)
}

// appendNarrowed appends one splice, less what its two ends leave unchanged.
func (v *view) appendNarrowed(splices []splice, place span, text string) []splice {
	old := v.text()[place.start:place.end]
	if old == text {
		return splices
	}
	whole := func(i int) bool {
		return i == len(old) || utf8.RuneStart(old[i]) && !v.masked.splits(place.start+i)
	}
	head, tail := 0, 0
	for head < min(len(old), len(text)) && old[head] == text[head] {
		head++
	}
	for head > 0 && !whole(head) {
		head--
	}
	for tail < min(len(old), len(text))-head && old[len(old)-1-tail] == text[len(text)-1-tail] {
		tail++
	}
	for tail > 0 && !whole(len(old)-tail) {
		tail--
	}
	return append(splices, splice{span{place.start + head, place.end - tail}, text[head : len(text)-tail]})
}

// checkStillMasked refuses splices of the valid text that keep a secret but take away what gave it away.
func (v *view) checkStillMasked(splices []splice) error {
	if len(v.masked.swaps) == 0 {
		return nil
	}
	found := v.masker.Find(applySplices(v.valid.text, splices))
	shift := 0
	for _, secret := range v.masked.swaps {
		for len(splices) > 0 && splices[0].end <= secret.source.start {
			shift += len(splices[0].text) - (splices[0].end - splices[0].start)
			splices = splices[1:]
		}
		if len(splices) > 0 && splices[0].start < secret.source.end {
			continue // the secret is removed
		}
		for len(found) > 0 && found[0].End < secret.source.end+shift {
			found = found[1:]
		}
		if len(found) == 0 || found[0].Start > secret.source.start+shift {
			return errors.New("after this change the secret behind " + v.text()[secret.shown.start:secret.shown.end] +
				" would no longer be recognised and hidden. Keep the name or marker before it, remove the secret too, or ask the user to make the change")
		}
	}
	return nil
}
