package proof

import "io/fs"

// written returns when a file last changed, in nanoseconds.
func written(_ string, info fs.FileInfo) int64 { return info.ModTime().UnixNano() }
