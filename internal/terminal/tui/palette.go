package tui

import (
	"regexp"
	"strings"
	"sync"

	"ambit/internal/terminal/richtext"
)

var styleSequence = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[\d;]*m`) })

// legible darkens green, yellow and cyan on a light background, where many palettes leave them too pale to read.
func legible(theme richtext.Theme, text string) string {
	if theme.Background != richtext.Light || !theme.Colours256 {
		return text
	}
	darker := map[string]string{"32": "38;5;28", "33": "38;5;130", "36": "38;5;30"}
	return styleSequence().ReplaceAllStringFunc(text, func(sequence string) string {
		codes := strings.Split(sequence[2:len(sequence)-1], ";")
		for i := 0; i < len(codes); i++ {
			if codes[i] == "38" || codes[i] == "48" {
				i += 2 // one of 256 colours
			} else if dark, found := darker[codes[i]]; found {
				codes[i] = dark
			}
		}
		return "\x1b[" + strings.Join(codes, ";") + "m"
	})
}
