package proc

import (
	"os"
	"strings"
)

// ExpandHome fills in a leading ~ or ~/, as a shell would. With no home, the path stays as it is.
func ExpandHome(path, home string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && home != "" && (rest == "" || os.IsPathSeparator(rest[0])) {
		return home + rest
	}
	return path
}
