package terminal

import "golang.org/x/sys/unix"

const getState, setStateFlushing = unix.TCGETS, unix.TCSETSF
