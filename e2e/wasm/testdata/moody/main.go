// Command moody is a plain WASI command that copies lines. At a line that holds
// "poison" it does as its argument says.
package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"time"
)

var (
	out     = bufio.NewWriter(os.Stdout)
	hoard   [][]byte
	poisons int
)

func main() {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		line := lines.Bytes()
		if bytes.Contains(line, []byte("poison")) {
			line = misbehave(os.Args[1], line)
		}
		if line != nil {
			out.Write(line)
			out.WriteByte('\n')
		}
	}
	out.Flush()
}

func misbehave(how string, line []byte) []byte {
	out.Flush()
	switch how {
	case "loop":
		fmt.Fprintln(os.Stderr, "spinning")
		for {
		}
	case "sleep":
		time.Sleep(time.Hour)
	case "recurse":
		recurse(0)
	case "hoard":
		for {
			hoard = append(hoard, make([]byte, 1<<20))
		}
	case "trap":
		trap()
	case "panic":
		panic("cannot go on")
	case "flood":
		for noise := bytes.Repeat([]byte(" "), 1<<20); ; {
			out.Write(noise)
			out.WriteByte('\n')
		}
	case "exit":
		fmt.Fprint(os.Stderr, "this is poison")
		os.Exit(3)
	case "second":
		if poisons++; poisons == 2 {
			os.Exit(4)
		}
	case "quit":
		os.Exit(0)
	case "pause":
		fmt.Fprintln(os.Stderr, "pausing")
		time.Sleep(3 * time.Second)
	case "chatter":
		for i := range 10_000 {
			fmt.Fprintln(os.Stderr, "remark", i, "\x1b[2J")
		}
	case "garble":
		return line[:len(line)-1]
	case "garble-twice":
		return []byte("{\n[")
	case "drop":
		return nil
	case "double":
		return []byte(`{"n":"first"}` + "\n" + `{"n":"second"}`)
	case "look":
		_, err := os.ReadDir("/")
		return fmt.Appendf(nil, `{"files":%t,"variables":%q,"unix":%d,"random":%q}`, err == nil, fmt.Sprint(os.Environ()), time.Now().Unix(), rand.Text())
	}
	return line
}

func recurse(depth int) int { return recurse(depth+1) + 1 }

func trap()
