package intercept

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// decoder says what the calls of one listener are about to do.
type decoder struct {
	table []systemCall
	view  view
}

// request is a call's arguments, with its paths not yet resolved.
type request struct {
	// Call has no Op if nothing is changed.
	Call
	files [2]lookup
	count int
}

// lookup is how a call finds a file.
type lookup struct {
	// folder is the caller's descriptor for where a relative path starts.
	folder int
	path   string
	// follow says that a link at the end of the path is followed.
	follow bool
	// orFolder says that an empty path means the descriptor's own file.
	orFolder bool
	// inFolder says that the folder serves as the root.
	inFolder bool
}

// decode appends the effects of a held call to calls.
func (d *decoder) decode(n *notification, calls []Call) []Call {
	known := abis()
	abi := slices.Index(known[:], n.abi)
	described := d.table[slices.IndexFunc(d.table, func(call systemCall) bool { return call.numbers[abi] == n.number&^x32Bit })]
	caller := process(n.pid)
	if described.op == Start {
		return d.decodeStart(n, calls)
	}
	if described.op == changeView {
		d.view.change(caller)
		return calls
	}
	if n.abi&abi64Bit == 0 {
		for i := range n.args {
			n.args[i] = uint64(uint32(n.args[i]))
		}
	}
	r, err := readRequest(caller, described, &n.args)
	var paths [2]string
	for i := 0; i < r.count && r.Op != 0 && err == nil; i++ {
		paths[i], err = d.view.resolve(caller, r.files[i])
	}
	// The Handler has seen the descriptor being opened for writing, under the name that it had then.
	if described.op == truncate && described.args == "o" && errors.Is(err, errUnnamed) {
		return calls
	}
	if err != nil {
		return append(calls, Call{Op: Unknown, MayCreate: r.MayCreate})
	}
	return r.effects(calls, paths[0], paths[1])
}

// effects takes "" for a path that leads to no file.
func (r *request) effects(calls []Call, first, second string) []Call {
	call := r.Call
	switch r.Op {
	case 0:
		call.Op = Create
	case Link:
		if first != "" && second != "" {
			calls = append(calls, Call{Op: Link, Path: first, To: second})
		}
		call.Op, call.Path = Create, second
	case Rename:
		if first == "" || second == "" {
			break
		}
		call.Path, call.To = first, second
		if call.Exchange {
			calls = append(calls, call)
			call.Path, call.To = second, first
		}
	default:
		call.Path = first
	}
	if call.Path == "" && !call.MayCreate {
		return calls
	}
	return append(calls, call)
}

// readRequest sets MayCreate even if it fails.
func readRequest(caller process, described systemCall, args *[6]uint64) (r request, failure error) {
	r.Op, r.MayCreate = described.op, slices.Contains([]Op{Write, Create, Rename, Link}, described.op)
	switch r.Op {
	case truncate:
		r.Op = Write
	case setDates:
		r.Op = Append
	}
	folder := unix.AT_FDCWD
	for i, kind := range described.args {
		var err error
		switch arg := args[i]; kind {
		case 'd':
			folder = int(int32(arg))
		case 'p', 'P':
			var path string
			path, err = caller.readPath(arg)
			r.add(lookup{folder: folder, path: path, follow: kind == 'P'})
		case 'o':
			r.add(lookup{folder: int(int32(arg)), orFolder: int32(arg) >= 0})
		case 'f':
			r.MayCreate = arg&unix.O_CREAT != 0
			r.setOpenFlags(arg)
			if r.Op == Create && arg&unix.O_EXCL != 0 {
				r.Opens, r.Mode = true, fs.FileMode(args[i+1]).Perm()
			}
		case 'h':
			var how [unix.SizeofOpenHow]byte
			_, err = caller.read(arg, how[:])
			r.setOpenFlags(binary.NativeEndian.Uint64(how[:]))
			r.files[0].inFolder = binary.NativeEndian.Uint64(how[16:])&unix.RESOLVE_IN_ROOT != 0
		case 'x':
			r.Exchange, r.NoReplace = arg&unix.RENAME_EXCHANGE != 0, arg&unix.RENAME_NOREPLACE != 0
		case 'a':
			file := &r.files[0]
			file.follow = file.follow && arg&unix.AT_SYMLINK_NOFOLLOW == 0 || arg&unix.AT_SYMLINK_FOLLOW != 0
			file.orFolder = arg&unix.AT_EMPTY_PATH != 0
		case 's':
			err = r.addSocket(caller, arg, uint32(args[i+1]))
		case 'c':
			var words [12]byte
			if _, err = caller.read(args[i+1], words[:]); err == nil {
				err = r.addSocket(caller, uint64(binary.NativeEndian.Uint32(words[4:])), binary.NativeEndian.Uint32(words[8:]))
			}
		}
		failure = errors.Join(failure, err)
	}
	if file := &r.files[0]; r.Op == Chmod && (strings.HasSuffix(file.path, "/") || endsInDots(file.path)) {
		file.follow = true // such a path names a folder, never a link
	}
	return r, failure
}

func (r *request) add(file lookup) {
	r.files[r.count] = file
	r.count++
}

func (r *request) setOpenFlags(flags uint64) {
	const exclusive = unix.O_CREAT | unix.O_EXCL
	r.files[0].follow = flags&unix.O_NOFOLLOW == 0 && flags&exclusive != exclusive
	r.Truncates = flags&unix.O_TRUNC != 0
	switch {
	case flags&changing == 0 || flags&harmless != 0:
		r.Op = 0
	case flags&exclusive == exclusive || flags&changing == unix.O_CREAT:
		r.Op = Create
	case flags&(unix.O_APPEND|unix.O_TRUNC|unix.O_ACCMODE) == unix.O_APPEND|unix.O_WRONLY:
		// With O_RDWR, a mapping could write anywhere.
		r.Op = Append
	}
}

// addSocket adds the path in an address, if it has one.
func (r *request) addSocket(caller process, address uint64, length uint32) error {
	const pathAt = 2
	if length <= pathAt || length > unix.SizeofSockaddrUnix {
		return nil
	}
	given := make([]byte, length)
	_, err := caller.read(address, given)
	if binary.NativeEndian.Uint16(given) == unix.AF_UNIX {
		path, _, _ := bytes.Cut(given[pathAt:], []byte{0})
		r.add(lookup{folder: unix.AT_FDCWD, path: string(path)})
	}
	return err
}
