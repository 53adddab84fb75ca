package disclosure

import (
	"os"
	"time"
)

// changeTime can be the modification time here, since without a sandbox commands read every file anyway.
func changeTime(path string) (time.Time, bool) {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}
