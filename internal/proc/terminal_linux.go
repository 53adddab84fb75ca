package proc

import "golang.org/x/sys/unix"

const getTerminalSettings = unix.TCGETS
