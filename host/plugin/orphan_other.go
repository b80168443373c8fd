//go:build unix && !linux

package plugin

import "syscall"

// dieWithParent leaves it to the lifeline.
func dieWithParent(*syscall.SysProcAttr) {}
