package intercept

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// call makes a system call whose arguments are numbers or strings.
func call(number uintptr, args ...any) error {
	var words [3]uintptr
	var pinner runtime.Pinner
	defer pinner.Unpin()
	for i, arg := range args {
		if text, is := arg.(string); is {
			start := get(unix.BytePtrFromString(text))
			pinner.Pin(start)
			words[i] = uintptr(unsafe.Pointer(start))
		} else {
			words[i] = uintptr(arg.(int))
		}
	}
	if _, _, errno := unix.Syscall(number, words[0], words[1], words[2]); errno != 0 {
		return errno
	}
	return nil
}

func TestTheOlderCalls(t *testing.T) {
	scene{act: func() {
		must(call(unix.SYS_CREAT, "a", 0o600))
		must(call(unix.SYS_OPEN, "a", unix.O_RDONLY))
		must(call(unix.SYS_OPEN, "a", unix.O_RDWR))
		must(call(unix.SYS_CHMOD, "a", 0o700))
		must(call(unix.SYS_LINK, "a", "b"))
		must(call(unix.SYS_SYMLINK, "a", "c"))
		must(call(unix.SYS_MKNOD, "d", unix.S_IFIFO|0o600))
		must(call(unix.SYS_MKDIR, "e", 0o700))
		must(call(unix.SYS_RENAME, "e", "f"))
		must(call(unix.SYS_RMDIR, "f"))
		must(call(unix.SYS_UNLINK, "a"))
		_ = call(unix.SYS_UNLINK|x32Bit, "b") // few kernels have this ABI
	}}.expect(t, "Write a +create", "Write a", "Chmod a", "Link a b", "Create b +create", "Create c +create", "Create d +create", "Create e +create",
		"Rename e f +create", "Remove f", "Remove a", "Remove b")
}

// program32 is a 32-bit executable. Its data is at dataAt, and each call is a number and three arguments.
func program32(data []byte, calls ...[4]uint32) []byte {
	const headers = dataAt - loadAt
	var code []byte
	for _, call := range append(calls, [4]uint32{1}) { // exit
		for i, move := range []byte{0xb8, 0xbb, 0xb9, 0xba} { // into eax, ebx, ecx and edx
			code = binary.LittleEndian.AppendUint32(append(code, move), call[i])
		}
		code = append(code, 0xcd, 0x80) // int 0x80
	}
	size := uint32(headers + len(data) + len(code))
	var file bytes.Buffer
	for _, part := range []any{
		elf.Header32{
			Ident: [16]byte{0x7f, 'E', 'L', 'F', 1, 1, 1}, Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_386), Version: 1,
			Entry: uint32(dataAt + len(data)), Phoff: 52, Ehsize: 52, Phentsize: 32, Phnum: 1,
		},
		elf.Prog32{Type: uint32(elf.PT_LOAD), Vaddr: loadAt, Filesz: size, Memsz: size, Flags: uint32(elf.PF_R | elf.PF_X), Align: 4096},
		data, code,
	} {
		must(binary.Write(&file, binary.LittleEndian, part))
	}
	return file.Bytes()
}

const loadAt, dataAt = 0x8048000, 0x8048000 + 52 + 32

func TestA32BitProgram(t *testing.T) {
	const a, b, address, bindArguments, socket = dataAt, dataAt + 2, dataAt + 4, dataAt + 8, 9
	data := get(binary.Append([]byte("a\x00b\x00\x01\x00s\x00"), binary.LittleEndian, []uint32{socket, address, 4}))
	program := program32(data,
		[4]uint32{5, a, unix.O_WRONLY | unix.O_CREAT, 0o600}, // open
		[4]uint32{5, a, unix.O_RDONLY},
		[4]uint32{193, a},                             // truncate64
		[4]uint32{15, a, 0o700},                       // chmod
		[4]uint32{38, a, b},                           // rename
		[4]uint32{301, 1<<32 + cwd, b},                // unlinkat
		[4]uint32{102, socketcallBind, bindArguments}, // socketcall
	)
	scene{act: func() {
		must(os.WriteFile("program", program, 0o700))
		must(unix.Dup3(get(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)), socket, 0))
		if err := unix.Exec("./program", []string{"program"}, nil); errors.Is(err, unix.ENOEXEC) {
			need(err)
		}
	}}.expect(t, "Write program +create", "Write a +create", "Write a", "Chmod a", "Rename a b +create", "Remove b", "Create s +create")
}
