package file

import (
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A key is UTF-8, and a file's name need not be. Each other byte becomes this mark
// and two hex digits, so that no two names share a key.
const mark = string(utf8.RuneError)

// keyOf gives the key of the file at name.
func keyOf(name string) string {
	if !strings.ContainsRune(name, utf8.RuneError) {
		return name
	}
	var key strings.Builder
	for len(name) > 0 {
		r, size := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError {
			size = 1
			fmt.Fprintf(&key, "%s%02X", mark, name[0])
		} else {
			key.WriteString(name[:size])
		}
		name = name[size:]
	}
	return key.String()
}

// nameOf undoes keyOf. It never makes an ASCII byte, so never a slash or a dot.
func nameOf(key string) string {
	pieces := strings.Split(key, mark)
	for i, piece := range pieces[1:] {
		pieces[i+1] = mark + piece
		if b, err := strconv.ParseUint(piece[:min(2, len(piece))], 16, 8); err == nil && b >= utf8.RuneSelf {
			pieces[i+1] = string([]byte{byte(b)}) + piece[2:]
		}
	}
	return strings.Join(pieces, "")
}

// isPath reports whether name is the one spelling of a path below the folder.
func isPath(name string) bool {
	return name != "." && path.Clean(name) == name && filepath.IsLocal(name) && !strings.ContainsRune(name, 0)
}

// A staged body is a hidden file at the top of the folder, with no ending that a reader looks for.
const stagedPrefix, stagedSuffix = ".bucketline-", ".staged"

func stagedName(writeID string) string { return stagedPrefix + writeID + stagedSuffix }

func isStaged(name string) bool {
	name = path.Base(name)
	return strings.HasPrefix(name, stagedPrefix) && strings.HasSuffix(name, stagedSuffix)
}
