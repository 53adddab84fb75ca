// Ambit is a local-first AI assistant and coding workbench.
package main

import (
	"os"

	"ambit/internal/cli"
	"ambit/internal/proc/sandbox"
)

func main() {
	sandbox.Main()
	os.Exit(cli.Main(os.Args[1:]))
}
