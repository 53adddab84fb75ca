package intercept

import (
	"encoding/binary"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

func TestTheFilterHoldsTheListedCallsOfEveryABIAndNoOthers(t *testing.T) {
	var program []bpf.Instruction
	for _, step := range filter(false) {
		program = append(program, bpf.RawInstruction{Op: step.Code, Jt: step.Jt, Jf: step.Jf, K: step.K}.Disassemble())
	}
	machine := get(bpf.NewVM(program))
	for i, abi := range abis() {
		want := map[uint32]uint32{unix.SYS_IO_URING_SETUP: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
		for _, call := range systemCalls() {
			if call.numbers[i] != 0 {
				want[call.numbers[i]] = unix.SECCOMP_RET_USER_NOTIF
			}
		}
		for number := range uint32(600) {
			if want[number] == 0 {
				want[number] = unix.SECCOMP_RET_ALLOW
			}
			// Every argument is 2, which is both O_RDWR and bind. This machine reads words as a network would.
			data := get(binary.Append(nil, binary.BigEndian, [16]uint32{number, abi, 4: 2, 6: 2, 8: 2}))
			if got := uint32(get(machine.Run(data))); got != want[number] {
				t.Errorf("call %d of ABI %#x gets %#x, want %#x", number, abi, got, want[number])
			}
		}
	}
}
