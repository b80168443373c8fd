package decode

import (
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
)

// readZip reads each member of an archive as if it were an object.
func (o *object) readZip(in *input, l layer) error {
	return o.withSpool(in, func(file io.ReaderAt, size int64) error {
		archive, err := zip.NewReader(file, size)
		if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is ever used as a path
			return broken("the zip archive is corrupt or ends early at byte %d: its directory cannot be read", size)
		}
		members := slices.DeleteFunc(slices.Clone(archive.File), isClutter)
		if err := o.checkMembers(members, size); err != nil {
			return err
		}
		defer func(outer string) { o.out.member = outer }(o.out.member)
		for _, member := range members {
			if len(members) > 1 {
				o.out.member = member.Name
			}
			l.name = member.Name
			err := o.readMember(member, l)
			if cause, ok := errors.AsType[*Error](err); ok {
				return broken("zip member %q: %s", member.Name, cause.Reason)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// isClutter reports whether a member is a folder or one of the files that macOS adds.
func isClutter(member *zip.File) bool {
	name := "/" + member.Name
	return member.FileInfo().IsDir() || strings.Contains(name, "/__MACOSX/") || path.Base(name) == ".DS_Store"
}

func (o *object) checkMembers(members []*zip.File, size int64) error {
	const encrypted = 1 // a bit of the flags
	room := uint64(size)
	for _, member := range members {
		switch {
		case member.Name == "[Content_Types].xml":
			return unreadable("xlsx (or other Office)")
		case member.Name == "META-INF/manifest.xml":
			return unreadable("OpenDocument")
		case member.Flags&encrypted != 0:
			return broken("zip member %q is encrypted", member.Name)
		case member.CompressedSize64 > room:
			return broken("the zip archive is corrupt: its members overlap or run past its end")
		}
		room -= member.CompressedSize64
	}
	if o.copyTo != nil && len(members) > 1 {
		return broken("the zip archive holds %d files, and payload-mode: binary writes only one", len(members))
	}
	return nil
}

func (o *object) readMember(member *zip.File, l layer) error {
	r, err := member.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return broken("it is compressed with method %d, and only deflate is read", member.Method)
	}
	if err != nil {
		return broken("its header is corrupt")
	}
	defer r.Close()
	return o.preprocess(memberReader{r}, l)
}

// A memberReader blames its errors on the object.
type memberReader struct{ io.Reader }

func (m memberReader) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if err != nil && err != io.EOF {
		return n, broken("its data is corrupt (%v)", err)
	}
	return n, err
}
