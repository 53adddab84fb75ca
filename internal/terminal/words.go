package terminal

import (
	"strings"

	"github.com/dustin/go-humanize"

	"ambit/internal/proc"
)

// Count is a number with its noun, such as "1 file" or "1,200 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func number(n int) string { return humanize.Comma(int64(n)) }

// Name is a path or a title on one line, whatever it holds.
func Name(text string) string {
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(proc.EscapeInvisible(text))
}

// Names lists the first few of many paths.
func Names(paths []string) string {
	const shown = 12
	list := Name(strings.Join(paths[:min(len(paths), shown)], ", "))
	if len(paths) > shown {
		list += " and " + number(len(paths)-shown) + " more"
	}
	return list
}
