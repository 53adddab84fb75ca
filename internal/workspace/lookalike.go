package workspace

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// NormalizeLookalikes maps names that a reader cannot tell apart, because they differ
// only in Unicode form or in the kind of space, to the same string.
func NormalizeLookalikes(name string) string {
	if isASCII(name) {
		return name
	}
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, norm.NFC.String(name))
}

func lookAlikes(dir Path, name string) (names []string) {
	if isASCII(name) && !strings.Contains(name, " ") {
		return nil
	}
	entries, _ := dir.ReadDir() // a folder that cannot be listed offers no names
	want := NormalizeLookalikes(name)
	for _, entry := range entries {
		if NormalizeLookalikes(entry.Name()) == want {
			names = append(names, entry.Name())
		}
	}
	return names
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] > unicode.MaxASCII {
			return false
		}
	}
	return true
}
