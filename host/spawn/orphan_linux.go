package spawn

import "syscall"

// dieWithParent also ends a child that is frozen, or does not watch its lifeline.
// The signal comes when the starting thread ends, which in Go only a goroutine that
// exits while locked to it brings about; the host has none.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
