package dirfd

import (
	"errors"
	"io"
	"io/fs"
)

// Entries gives each name in the folder and its type, as in Stat, until each returns false.
func (h Handle) Entries(each func(name []byte, kind fs.FileMode) bool) error {
	folder, err := h.root.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	for {
		entries, err := folder.ReadDir(1024)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, entry := range entries {
			if !each([]byte(entry.Name()), entry.Type()) {
				return nil
			}
		}
	}
}
