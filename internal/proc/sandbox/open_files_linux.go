package sandbox

import (
	"fmt"
	"os"
	"strings"

	"ambit/internal/proc/intercept"
)

// OpenForWriting lists the files that the command's processes can write to with no call of BeforeChange,
// each as the call that would open it: those that they hold open, or have mapped as shared.
func (p *Process) OpenForWriting() (calls []intercept.Call) {
	for _, pid := range append(descendantsOf(p.ancestor), p.ancestor) {
		dir := fmt.Sprint("/proc/", pid)
		descriptors, _ := os.ReadDir(dir + "/fd") // the process may have ended
		for _, descriptor := range descriptors {
			path, _ := os.Readlink(dir + "/fd/" + descriptor.Name())
			if !strings.HasPrefix(path, "/") {
				continue
			}
			switch flags := descriptorFlags(dir + "/fdinfo/" + descriptor.Name()); {
			case flags&(os.O_WRONLY|os.O_RDWR) == 0:
			case flags&os.O_APPEND != 0:
				calls = append(calls, intercept.Call{Op: intercept.Append, Path: path})
			default:
				calls = append(calls, intercept.Call{Op: intercept.Write, Path: path})
			}
		}
		mappings, _ := os.ReadFile(dir + "/maps")
		for line := range strings.Lines(string(mappings)) {
			if fields, path, named := strings.Cut(line, " /"); named && strings.Contains(fields, " rw-s ") {
				calls = append(calls, intercept.Call{Op: intercept.Write, Path: "/" + strings.TrimSuffix(path, "\n")})
			}
		}
	}
	return calls
}

// descriptorFlags is 0 for a descriptor that has been closed.
func descriptorFlags(infoFile string) (flags int) {
	info, _ := os.ReadFile(infoFile)
	_, rest, _ := strings.Cut(string(info), "flags:")
	_, _ = fmt.Sscanf(rest, "%o", &flags)
	return flags
}
