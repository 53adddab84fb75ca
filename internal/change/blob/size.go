package blob

import "os"

// HasSize says that a copy is there and has the given size, which is much cheaper to know than Check.
func (s *Store) HasSize(sum Sum, size int64) bool {
	info, err := os.Lstat(s.Path(sum))
	return err == nil && info.Size() == size
}
