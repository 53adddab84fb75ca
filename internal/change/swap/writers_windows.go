package swap

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// HasWriter says that a process has the file open for writing: Windows then refuses to open it without sharing writes.
func (v *View) HasWriter(name string) bool {
	path, err := windows.UTF16PtrFromString(filepath.Join(v.root.Name(), name))
	if err != nil {
		return false
	}
	handle, err := windows.CreateFile(path, windows.GENERIC_READ, windows.FILE_SHARE_READ|windows.FILE_SHARE_DELETE,
		nil, windows.OPEN_EXISTING, windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err == nil {
		_ = windows.CloseHandle(handle)
	}
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}
