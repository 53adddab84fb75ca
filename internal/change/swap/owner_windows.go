package swap

import (
	"io/fs"
	"os"
	"syscall"
)

const nonBlocking = 0

func inspect(f *os.File, _ fs.FileInfo) (owner *Owner, id uint64, linked bool) {
	var info syscall.ByHandleFileInformation
	err := syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &info)
	return nil, uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow), err == nil && info.NumberOfLinks > 1
}

// apply leaves a new file with the access rules of its folder.
func (*Owner) apply(*os.File) error { return nil }

// Inode is 0 where the system's FileInfo has none.
func Inode(fs.FileInfo) uint64 { return 0 }

// LinkCount is how many names a file has, or 1 where the system's FileInfo does not say.
func LinkCount(fs.FileInfo) int { return 1 }

func linkCopy(*os.Root, string, string, State) bool { return false }
