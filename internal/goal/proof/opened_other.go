//go:build !linux

package proof

// watchOpens knows nothing on this system.
func watchOpens(string, []string) (stop func() map[string]bool) {
	return func() map[string]bool { return nil }
}
