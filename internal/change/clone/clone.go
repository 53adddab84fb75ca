// Package clone makes copies that share their blocks with the original until either is written to.
//
// A clone takes almost no time or room, is atomic with respect to writers, and leaves the original
// as it is. APFS, Btrfs and XFS can make one, within one file system.
package clone
