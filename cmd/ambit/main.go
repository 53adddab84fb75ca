// Ambit is a local-first AI assistant and coding workbench.
package main

import (
	"os"

	"ambit/internal/cli"
	"ambit/internal/document"
	"ambit/internal/proc/sandbox"
	"ambit/internal/vault"
)

func main() {
	sandbox.Main()
	document.Main()
	vault.Main()
	os.Exit(cli.Main(os.Args[1:]))
}
