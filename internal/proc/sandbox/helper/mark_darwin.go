package helper

// MarkCommands has nothing to do here. The vault's key holder refuses a command because that has left the terminal's session.
func MarkCommands() error { return nil }
