// Package holder keeps a vault's key in the memory of a second process, for one login, as ssh-agent does.
//
// A holder listens on a Unix socket in the data folder, which the sandbox hides. It gives the key only to a
// process that the kernel says belongs to the same user and the same login, and that is not one of Ambit's
// commands or a descendant of one. The key reaches it through a socket pair, so it is never in a file, an
// argument or a variable. A client never sends a key to the socket, and must check the one that it gets.
//
// A holder ends when its login does, when it is told to, when it has been idle for long, and when its
// socket or its vault is gone or replaced. Windows has none.
package holder

import (
	"time"
)

const (
	// folderName is the folder of the sockets, which are named for their logins.
	folderName = "holders"
	// option is the only argument of a holder's process.
	option = "--vault-key-holder"
	// patience limits each exchange, in case the other side has been stopped.
	patience = 10 * time.Second
	// maxBytes is more than any key, or any reason for not starting, takes.
	maxBytes = 1024
)

// A request is one byte. A holder confirms requestEnd by repeating it.
const (
	requestKey byte = 'k'
	requestEnd byte = 'e'
)

// Terms say for how long a key is held.
type Terms struct {
	// Dir is the vault's folder.
	Dir string
	// Fingerprint is what the function given to Main must go on returning for Dir.
	Fingerprint string
	// Idle is how long the key is kept after its last use.
	Idle time.Duration
}
