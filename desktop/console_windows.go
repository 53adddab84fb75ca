package main

import "syscall"

func withoutConsole() *syscall.SysProcAttr { return &syscall.SysProcAttr{HideWindow: true} }
