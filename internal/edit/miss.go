package edit

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"ambit/internal/redact"
	"ambit/internal/truncate"
)

const (
	maxShownLines = 24
	maxShownWidth = 400
	// maxCompared is how many lines of an old text are used to look for the nearest lines.
	maxCompared = 50
)

// TruncationMark ends a line whose rest is not shown.
const TruncationMark = "… [line cut]"

// Cut shortens line to about width bytes around the offset focus, splitting no
// character or placeholder, and marks each side where it took text away.
func Cut(line string, focus, width int) string {
	if len(line) <= width {
		return line
	}
	start := min(max(focus-width/4, 0), len(line)-width)
	start, end := boundaryAt(line, start), boundaryAt(line, start+width)
	cut := line[start:end]
	if start > 0 {
		cut = "[line cut] …" + cut
	}
	if end < len(line) {
		cut += TruncationMark
	}
	return cut
}

// boundaryAt moves an offset back to where a character or placeholder starts.
func boundaryAt(text string, offset int) int {
	const reach = 32 // more than a placeholder's length
	from := max(offset-reach, 0)
	for _, found := range redact.Placeholders(text[from:min(offset+reach, len(text))]) {
		if from+found.Start < offset && offset < from+found.End {
			return from + found.Start
		}
	}
	return truncate.Boundary(text, offset)
}

// List numbers the first few of lines for a message, cutting long ones around focus.
func List(lines []Line, focus string) string {
	var list strings.Builder
	for _, line := range lines[:min(len(lines), maxShownLines)] {
		fmt.Fprintf(&list, "\n%d\t%s", line.Number, Cut(line.Text, strings.Index(line.Text, focus), maxShownWidth))
	}
	if len(lines) > maxShownLines {
		list.WriteString("\n…")
	}
	return list.String()
}

// LinesError is a failure whose message ends with lines of the file.
type LinesError struct {
	Message string
	Lines   []Line
	// Focus is the text around which a long line is cut.
	Focus string
}

func (e *LinesError) Error() string { return e.Message + List(e.Lines, e.Focus) }

// Shown returns the lines that the message holds whole.
func (e *LinesError) Shown() (lines []string) {
	for _, line := range e.Lines[:min(len(e.Lines), maxShownLines)] {
		if len(line.Text) <= maxShownWidth {
			lines = append(lines, line.Text)
		}
	}
	return lines
}

// linesFrom returns up to count lines of text, from the one numbered first.
func linesFrom(text string, first, count int) (lines []Line) {
	number := 0
	for line := range strings.Lines(text) {
		if number++; number >= first+count {
			break
		}
		if number >= first {
			lines = append(lines, Line{number, TrimLineEnd(line)})
		}
	}
	return lines
}

func lineAt(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }

func ambiguous(text string, matches []match) error {
	var numbers []string
	for _, m := range matches[:min(len(matches), 8)] {
		numbers = append(numbers, strconv.Itoa(lineAt(text, m.start)))
	}
	count := strconv.Itoa(len(matches))
	if len(matches) > maxMatches {
		count = "over " + strconv.Itoa(maxMatches)
	}
	if len(matches) > len(numbers) {
		numbers = append(numbers, "…")
	}
	return fmt.Errorf("old matches %s places (lines %s). Add surrounding lines so that it matches one, or set all to change every one", count, strings.Join(numbers, ", "))
}

func unevenIndent(text string, at span, old string) error {
	actual := text[at.start:at.end]
	difference := "the lines are not all shifted by the same amount"
	if file, given := indentKind(actual), indentKind(old); file != given && file != "" && given != "" {
		difference = fmt.Sprintf("the file has %s where old has %s", file, given)
	}
	lines := linesFrom(text, lineAt(text, at.start), strings.Count(strings.TrimSuffix(actual, "\n"), "\n")+1)
	return &LinesError{Message: "old differs from the file in indentation: " + difference + ". Copy these lines exactly, and indent new the same way:", Lines: lines}
}

func indentKind(text string) string {
	switch text = "\n" + text; {
	case strings.Contains(text, "\n\t"):
		return "tabs"
	case strings.Contains(text, "\n "):
		return "spaces"
	}
	return ""
}

func miss(text, old, wanted string) error {
	message := "old was not found."
	oldLines := strings.Split(strings.TrimSuffix(old, "\n"), "\n")
	if number, _, ok := strings.Cut(oldLines[0], "\t"); ok && number != "" && strings.Trim(number, " 0123456789") == "" {
		message += " Leave out the line numbers that read_file adds."
	} else if i := strings.Index(toLF(text), wanted); i >= 0 && len(strings.TrimSpace(wanted)) >= 8 {
		at := lineAt(toLF(text), i)
		message += fmt.Sprintf(" The new text is already at line %d, so this edit may have been made.", at)
		if strings.Count(toLF(text), wanted) == 1 {
			return &LinesError{message + " The lines there are:", linesFrom(text, at-1, strings.Count(wanted, "\n")+3), wanted}
		}
	}
	first, focus := nearest(text, oldLines[:min(len(oldLines), maxCompared)])
	if focus == "" {
		return errors.New(message + " Nothing like it is in the file: check the path, or read the file and copy the text from it")
	}
	lines := linesFrom(text, first, len(oldLines))
	for i, line := range lines {
		if at := line.Number - first; !strings.Contains(line.Text, strings.TrimSpace(oldLines[at])) {
			message += fmt.Sprintf(" It first differs at line %d.", line.Number)
			first = lines[max(i-maxShownLines/2, 0)].Number
			break
		}
	}
	return &LinesError{message + " Copy old exactly from the nearest lines:", linesFrom(text, first-1, len(oldLines)+2), focus}
}

// nearest returns the line number at which oldLines share the most words with
// text, and the longest word that they share with it at all.
func nearest(text string, oldLines []string) (first int, focus string) {
	notWord := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	holders := map[string]uint64{} // for each word, a bit for each old line that has it
	for i, line := range oldLines {
		for word := range strings.FieldsFuncSeq(line, notWord) {
			holders[word] |= 1 << i
		}
	}
	// scores[n] is for the old text ending at line n, so that it may begin before the file.
	scores := make([]int32, strings.Count(text, "\n")+len(oldLines)+1)
	lastLine, number, best := map[string]int{}, 0, 0
	for line := range strings.Lines(text) {
		number++
		for word := range strings.FieldsFuncSeq(line, notWord) {
			if holders[word] == 0 || lastLine[word] == number {
				continue
			}
			if lastLine[word] = number; len(word) > len(focus) {
				focus = word
			}
			for i, bits := 0, holders[word]; bits != 0; i, bits = i+1, bits>>1 {
				end := number + len(oldLines) - 1 - i
				if scores[end] += int32(len(word)) * int32(bits&1); scores[end] > scores[best] {
					best = end
				}
			}
		}
	}
	return best - len(oldLines) + 1, focus
}
