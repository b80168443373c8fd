//go:build unix && !linux

package spawn

import "syscall"

// dieWithParent leaves it to the lifeline.
func dieWithParent(*syscall.SysProcAttr) {}
