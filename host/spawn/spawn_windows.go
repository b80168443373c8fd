package spawn

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// Isolate gives the child a process group of its own, which Ctrl-C does not reach.
func Isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Inherit passes a file to the child, and its handle in a variable.
func Inherit(cmd *exec.Cmd, variable string, file *os.File) {
	handle := syscall.Handle(file.Fd())
	if syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT) == nil {
		cmd.Env = append(cmd.Env, fmt.Sprintf("%s=%d", variable, handle))
		cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, handle)
	}
}

// Kill ends a child that was isolated.
func Kill(process *os.Process) { _ = process.Kill() }
