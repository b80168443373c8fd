//go:build unix

package plugin

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the plugin a process group of its own, which Ctrl-C does not reach.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

// inherit passes a file to the plugin, and its number in a variable.
func inherit(cmd *exec.Cmd, variable string, file *os.File) {
	const firstExtra = 3
	cmd.Env = append(cmd.Env, fmt.Sprintf("%s=%d", variable, firstExtra+len(cmd.ExtraFiles)))
	cmd.ExtraFiles = append(cmd.ExtraFiles, file)
}

func kill(process *os.Process) { _ = syscall.Kill(-process.Pid, syscall.SIGKILL) }
