// Command sieve leaves some lines out and changes others, so that its output does not pair up with its input.
package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
)

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if line := lines.Text(); !strings.Contains(line, `"list":2`) {
			fmt.Println(strings.Replace(line, `"n":2`, `"n":20`, 1))
		}
	}
}
