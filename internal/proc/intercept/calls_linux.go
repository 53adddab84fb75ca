package intercept

import "golang.org/x/sys/unix"

// abis lists those that a 64-bit kernel runs, in the order of a systemCall's numbers.
func abis() [4]uint32 {
	return [4]uint32{unix.AUDIT_ARCH_X86_64, unix.AUDIT_ARCH_I386, unix.AUDIT_ARCH_AARCH64, unix.AUDIT_ARCH_ARM}
}

const (
	// x32Bit is all that tells the x32 ABI's numbers from those of x86-64, for these calls.
	x32Bit = 0x40000000
	// abi64Bit is set in the name of a 64-bit ABI.
	abi64Bit = 0x80000000
	// changing holds the flags with which an open may change a file, unless it has one in harmless.
	changing = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	harmless = unix.O_PATH | unix.O_TMPFILE&^unix.O_DIRECTORY
	// socketcallBind is the first argument of a socketcall that stands for bind.
	socketcallBind = 2
)

// These values of Op are only for the table of calls.
const (
	// truncate is a Write that cannot create the file.
	truncate = Start + 1 + iota
	// setDates is an Append that cannot create the file.
	setDates
	// changeView is for a call after which a path may mean something else to some process.
	changeView
)

// systemCall describes one that is held.
type systemCall struct {
	// numbers has one for each ABI, or 0 where the call does not exist.
	numbers [4]uint32
	op      Op
	// args has a letter for each argument:
	//
	//	p  a path
	//	P  a path that is followed if it ends in a link
	//	d  the descriptor of the folder for the path after it
	//	o  the descriptor of the file itself
	//	f  the flags of an open
	//	h  a struct open_how
	//	x  the flags of a rename
	//	a  AT_ flags for the first path
	//	s  a socket's address, followed by its length
	//	c  the kind of a socketcall, followed by its arguments
	//	_  any other
	args string
}

func systemCalls() []systemCall {
	return []systemCall{
		{[4]uint32{257, 295, 56, 322}, Write, "dPf"},     // openat
		{[4]uint32{2, 5, 0, 5}, Write, "Pf"},             // open
		{[4]uint32{437, 437, 437, 437}, Write, "dPh"},    // openat2
		{[4]uint32{85, 8, 0, 8}, Write, "P"},             // creat
		{[4]uint32{76, 92, 45, 92}, truncate, "P"},       // truncate
		{[4]uint32{0, 193, 0, 193}, truncate, "P"},       // truncate64
		{[4]uint32{77, 93, 46, 93}, truncate, "o"},       // ftruncate
		{[4]uint32{0, 194, 0, 194}, truncate, "o"},       // ftruncate64
		{[4]uint32{285, 324, 47, 352}, truncate, "o"},    // fallocate
		{[4]uint32{87, 10, 0, 10}, Remove, "p"},          // unlink
		{[4]uint32{263, 301, 35, 328}, Remove, "dp"},     // unlinkat
		{[4]uint32{84, 40, 0, 40}, Remove, "p"},          // rmdir
		{[4]uint32{82, 38, 0, 38}, Rename, "pp"},         // rename
		{[4]uint32{264, 302, 38, 329}, Rename, "dpdp"},   // renameat
		{[4]uint32{316, 353, 276, 382}, Rename, "dpdpx"}, // renameat2
		{[4]uint32{83, 39, 0, 39}, Create, "p"},          // mkdir
		{[4]uint32{258, 296, 34, 323}, Create, "dp"},     // mkdirat
		{[4]uint32{88, 83, 0, 83}, Create, "_p"},         // symlink
		{[4]uint32{266, 304, 36, 331}, Create, "_dp"},    // symlinkat
		{[4]uint32{133, 14, 0, 14}, Create, "p"},         // mknod
		{[4]uint32{259, 297, 33, 324}, Create, "dp"},     // mknodat
		{[4]uint32{49, 361, 200, 282}, Create, "_s"},     // bind
		{[4]uint32{0, 102, 0, 0}, Create, "c"},           // socketcall
		{[4]uint32{86, 9, 0, 9}, Link, "pp"},             // link
		{[4]uint32{265, 303, 37, 330}, Link, "dpdpa"},    // linkat
		{[4]uint32{90, 15, 0, 15}, Chmod, "P"},           // chmod
		{[4]uint32{91, 94, 52, 94}, Chmod, "o"},          // fchmod
		{[4]uint32{268, 306, 53, 333}, Chmod, "dP"},      // fchmodat
		{[4]uint32{452, 452, 452, 452}, Chmod, "dP_a"},   // fchmodat2
		{[4]uint32{280, 320, 88, 348}, setDates, "dP_a"}, // utimensat
		{[4]uint32{0, 412, 0, 412}, setDates, "dP_a"},    // utimensat_time64
		{[4]uint32{261, 299, 0, 326}, setDates, "dP"},    // futimesat
		{[4]uint32{235, 271, 0, 269}, setDates, "P"},     // utimes
		{[4]uint32{132, 30, 0, 0}, setDates, "P"},        // utime
		// An access control list is an attribute, and setting it sets the mode.
		{[4]uint32{188, 226, 5, 226}, Chmod, "P"},       // setxattr
		{[4]uint32{189, 227, 6, 227}, Chmod, "p"},       // lsetxattr
		{[4]uint32{190, 228, 7, 228}, Chmod, "o"},       // fsetxattr
		{[4]uint32{463, 463, 463, 463}, Chmod, "dPa"},   // setxattrat
		{[4]uint32{161, 61, 51, 61}, changeView, ""},    // chroot
		{[4]uint32{155, 217, 41, 218}, changeView, ""},  // pivot_root
		{[4]uint32{165, 21, 40, 21}, changeView, ""},    // mount
		{[4]uint32{428, 428, 428, 428}, changeView, ""}, // open_tree
		{[4]uint32{467, 467, 467, 467}, changeView, ""}, // open_tree_attr
		{[4]uint32{429, 429, 429, 429}, changeView, ""}, // move_mount
		{[4]uint32{432, 432, 432, 432}, changeView, ""}, // fsmount
	}
}
