package swap

import "os"

// hasWriter sees only writers that lock the file, since macOS has no leases for ordinary programs.
func hasWriter(f *os.File) bool { return isLocked(f) }
