//go:build unix

package main

import "syscall"

func withoutConsole() *syscall.SysProcAttr { return nil }
