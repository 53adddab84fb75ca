package sandbox

import "ambit/internal/proc/sandbox/helper"

// Main must be called first in main, and in TestMain where tests run commands.
// If this process was started as the sandbox's helper, it does that job and exits.
func Main() {
	if role := helper.Role(); role != "" {
		helper.Exit(serve(role))
	}
}
