package file

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bucketline/bucketline/sdk"
)

const pageSize = 1000

// List implements [sdk.Source]. It enters only the folders that the prefix can match.
func (s source) List(ctx context.Context, query sdk.Query, page func([]sdk.Object) error) error {
	root, err := s.open()
	if err != nil {
		return err
	}
	defer root.Close()
	start, _ := path.Split(nameOf(query.Prefix))
	if start != "" && !isPath(strings.TrimSuffix(start, "/")) {
		return sdk.ErrConfig.Errorf("%q is not a prefix inside %s: it must not start with / or hold an empty, . or .. part", query.Prefix, s.folder)
	}
	w := walk{folder: s.folder, root: root, query: query, page: page}
	if err := w.enter(ctx, start); err != nil {
		return err
	}
	return w.flush()
}

// A walk is one listing under way.
type walk struct {
	folder folder
	root   *os.Root
	query  sdk.Query
	page   func([]sdk.Object) error
	found  []sdk.Object
}

// enter lists dir, which is empty or ends in a slash.
func (w *walk) enter(ctx context.Context, dir string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// The dot makes this fail, and not wait, if dir is a named pipe.
	here, err := w.root.OpenRoot(dir + ".")
	if missing(err) {
		return nil
	}
	if err != nil {
		return w.folder.explain("list", dir, err)
	}
	defer here.Close()
	entries, err := sortedNames(here)
	if err != nil && !missing(err) {
		return w.folder.explain("list", dir, err)
	}
	for _, entry := range entries {
		if name := dir + entry; strings.HasPrefix(keyOf(name), w.query.Prefix) && !isStaged(name) {
			if err := w.visit(ctx, here, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// sortedNames reads names alone, which keeps a folder of a million files small in memory.
func sortedNames(dir *os.Root) ([]string, error) {
	opened, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	names, err := opened.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

func (w *walk) visit(ctx context.Context, parent *os.Root, name string) error {
	info, err := parent.Lstat(path.Base(name))
	if missing(err) {
		return nil
	}
	if err != nil {
		return w.folder.explain("list", name, err)
	}
	link := info.Mode()&fs.ModeSymlink != 0
	if link {
		target, err := w.root.Stat(name)
		if err != nil {
			// A link that cannot be followed is listed, so that reading it says why.
			return w.add(describe(keyOf(name), info))
		}
		info = target
	}
	switch {
	case info.Mode().IsRegular():
		return w.add(describe(keyOf(name), info))
	case info.IsDir() && w.query.Delimiter != "":
		return w.add(sdk.Object{Key: keyOf(name) + "/", Folder: true})
	case info.IsDir() && !link:
		// A linked folder lies inside the root, so its files are listed under their own names.
		return w.enter(ctx, name+"/")
	}
	return nil
}

func (w *walk) add(object sdk.Object) error {
	if w.found = append(w.found, object); len(w.found) < pageSize {
		return nil
	}
	return w.flush()
}

func (w *walk) flush() error {
	if len(w.found) == 0 {
		return nil
	}
	page := w.found
	w.found = nil
	return w.page(page)
}
