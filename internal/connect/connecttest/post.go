package connecttest

import (
	"fmt"

	"ambit/internal/tool"
)

// Details writes a Post's details as the user reads them: {label value was}.
func Details(details []tool.Detail) (lines []string) {
	for _, detail := range details {
		lines = append(lines, fmt.Sprintf("{%s %s %s}", detail.Label, detail.Value, detail.Was))
	}
	return lines
}
