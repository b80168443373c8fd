// Package scratch makes temporary files that cannot outlive the process.
package scratch

import "os"

// A File is a temporary file that has no name to leave behind.
type File struct {
	*os.File
	// named is true on Windows, which removes only closed files.
	named bool
}

// Create makes a file in the system's temporary folder, which TMPDIR moves.
func Create() (*File, error) {
	file, err := os.CreateTemp("", "bucketline-")
	if err != nil {
		return nil, err
	}
	return &File{File: file, named: os.Remove(file.Name()) != nil}, nil
}

// Close frees the file's space.
func (f *File) Close() error {
	err := f.File.Close()
	if f.named {
		return os.Remove(f.Name())
	}
	return err
}
