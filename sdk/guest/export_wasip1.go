package guest

import (
	"bufio"
	"fmt"
	"os"
)

var (
	stdin  = bufio.NewReaderSize(os.Stdin, bufferSize/2)
	stdout = bufio.NewWriterSize(os.Stdout, bufferSize)
)

//go:wasmexport bucketline_v1_process
func process() (status int32) {
	stdin.Reset(os.Stdin) // The last call may have left input unread.
	err := handler(stdin, stdout)
	if err == nil {
		err = stdout.Flush()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}
