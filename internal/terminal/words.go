package terminal

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

// Count is a number with its noun, such as "1 file" or "1,200 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number writes n with commas between the thousands.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Name is a path or a title on one line, whatever it holds.
func Name(text string) string {
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(proc.EscapeInvisible(text))
}

// Names lists the first few of many paths.
func Names(paths []string) string { return NameList(paths).Error() }

// NameList is Names as a message.
func NameList(paths []string) *msg.Message {
	const shown = 12
	list := Name(strings.Join(paths[:min(len(paths), shown)], ", "))
	if len(paths) > shown {
		return msg.New("list.more", "{items} and {count} more", list, Number(len(paths)-shown))
	}
	return msg.Plain(list)
}

// Files is a number of files, as a message.
func Files(n int) *msg.Message {
	return msg.Plural(n, msg.New("summary.one_file", "1 file"), msg.New("summary.files", "{count} files", Number(n)))
}

// tab stands for one where the width of a line must be known.
const tab = "    "

// oneLine is Name for a line of text, whose tabs only indent.
func oneLine(text string) string { return Name(strings.ReplaceAll(text, "\t", tab)) }

// wrapAtSpaces keeps each line's indent. Unlike ansi.Wordwrap it does not break at a hyphen, so a flag or a URL stays whole.
func wrapAtSpaces(text string, width int) string {
	var wrapped strings.Builder
	for line := range strings.Lines(text) {
		words := strings.TrimLeft(line, " ")
		indent := line[:len(line)-len(words)]
		wrapped.WriteString(indent)
		column := len(indent)
		for i, word := range strings.Split(words, " ") {
			size := ansi.StringWidth(word)
			if i > 0 && column+1+size > width && size > 0 {
				wrapped.WriteString("\n" + indent)
				column = len(indent)
			} else if i > 0 {
				wrapped.WriteByte(' ')
				column++
			}
			wrapped.WriteString(word)
			column += size
		}
	}
	return wrapped.String()
}

// wrapExactly breaks each line that is too wide wherever the row ends, and begins its further rows with indent. It keeps every space.
func wrapExactly(text string, width int, indent string) string {
	if width <= 2*len(indent)+2 {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if shown := oneLine(line); ansi.StringWidthWc(shown)+strings.Count(line, "\t")*len(tab) > width { // a terminal's tabs are twice as wide
			lines[i] = strings.ReplaceAll(ansi.HardwrapWc(shown, width-len(indent), true), "\n", "\n"+indent)
		}
	}
	return strings.Join(lines, "\n")
}
