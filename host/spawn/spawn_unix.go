//go:build unix

package spawn

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// Isolate gives the child a process group of its own, which Ctrl-C does not reach.
func Isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

// Inherit passes a file to the child, and its number in a variable.
func Inherit(cmd *exec.Cmd, variable string, file *os.File) {
	const firstExtra = 3
	cmd.Env = append(cmd.Env, fmt.Sprintf("%s=%d", variable, firstExtra+len(cmd.ExtraFiles)))
	cmd.ExtraFiles = append(cmd.ExtraFiles, file)
}

// Kill ends a child that was isolated.
func Kill(process *os.Process) { _ = syscall.Kill(-process.Pid, syscall.SIGKILL) }
