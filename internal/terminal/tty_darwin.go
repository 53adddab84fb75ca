package terminal

import "golang.org/x/sys/unix"

const getState, setStateFlushing = unix.TIOCGETA, unix.TIOCSETAF
