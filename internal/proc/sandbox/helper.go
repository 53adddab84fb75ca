package sandbox

import (
	"os"
	"strings"

	"ambit/internal/proc/sandbox/gocache"
	"ambit/internal/proc/sandbox/helper"
)

// Main must be called first in main, and in TestMain where tests run commands.
// If this process was started as the sandbox's helper, it does that job and exits.
func Main() {
	role := helper.Role()
	if socket, found := strings.CutPrefix(role, roleGoCache); found {
		helper.Exit(gocache.Program(os.Stdin, os.Stdout, os.Getenv("GOCACHE"), socket))
	}
	if role != "" {
		helper.Exit(serve(role))
	}
}
