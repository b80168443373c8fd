package plugin

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the plugin a process group of its own, which Ctrl-C does not reach.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// inherit passes a file to the plugin, and its handle in a variable.
func inherit(cmd *exec.Cmd, variable string, file *os.File) {
	handle := syscall.Handle(file.Fd())
	if syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT) == nil {
		cmd.Env = append(cmd.Env, fmt.Sprintf("%s=%d", variable, handle))
		cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, handle)
	}
}

func kill(process *os.Process) { _ = process.Kill() }
