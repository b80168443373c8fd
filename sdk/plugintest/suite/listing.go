package suite

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/bucketline/bucketline/sdk"
)

// tree gives all the objects under a root: a small tree of the suite's own if the
// store can be written, and else those that it has.
func (t *trial) tree() (root string, all []sdk.Object, err error) {
	if t.sink == nil {
		root = t.source.Location.Name
		if all, err = t.list(sdk.Query{Prefix: root}); err == nil && len(all) == 0 {
			err = Skip("needs objects in the store, or a companion that writes some")
		}
		return root, all, err
	}
	objects := map[string][]byte{}
	for i, name := range []string{"a.json", "ab.json", "b.json", "logs-old.json", "logs/1.json", "logs/2.json", "logs/deep/er/3.json", "logs2/4.json"} {
		objects[name] = randomBytes(1 + i)
	}
	all, err = t.seedAndList(objects)
	return t.prefix, all, err
}

// seedAndList checks that what is written is listed, once and with its size.
func (t *trial) seedAndList(objects map[string][]byte) ([]sdk.Object, error) {
	if err := t.seed(objects); err != nil {
		return nil, err
	}
	var want []sdk.Object
	for name, data := range objects {
		want = append(want, sdk.Object{Key: t.prefix + name, Size: int64(len(data))})
	}
	return t.wantListing(sdk.Query{Prefix: t.prefix}, want)
}

// wantListing compares keys, kinds and sizes, and ETags where want has them.
func (t *trial) wantListing(query sdk.Query, want []sdk.Object) ([]sdk.Object, error) {
	listed, err := t.list(query)
	if err != nil {
		return nil, err
	}
	call := fmt.Sprintf("listing %q", query.Prefix)
	if query.Delimiter != "" {
		call += " with a delimiter"
	}
	missing := map[string]sdk.Object{}
	for _, object := range want {
		missing[object.Key] = object
	}
	for i, got := range listed {
		expected, wanted := missing[got.Key]
		delete(missing, got.Key)
		switch {
		case i > 0 && listed[i-1].Key == got.Key:
			return nil, fmt.Errorf("%s gave %q twice", call, got.Key)
		case !wanted:
			return nil, fmt.Errorf("%s gave %q, which does not belong there", call, got.Key)
		case got.Folder != expected.Folder:
			return nil, fmt.Errorf("%s gave %q with folder set to %t", call, got.Key, got.Folder)
		case got.Folder:
		case got.Size != expected.Size:
			return nil, fmt.Errorf("%s gave %q the size %d, not %d", call, got.Key, got.Size, expected.Size)
		case got.ETag == "":
			return nil, fmt.Errorf("%s gave %q no ETag, so a change to it would go unnoticed", call, got.Key)
		case expected.ETag != "" && got.ETag != expected.ETag:
			return nil, fmt.Errorf("the ETag of %q went from %q to %q with no write, so every run would deliver it again", got.Key, expected.ETag, got.ETag)
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("%s left out %d of %d entries, such as %q", call, len(missing), len(want), slices.Min(slices.Collect(maps.Keys(missing))))
	}
	return listed, nil
}

// prefixesOf gives the root, whole keys, folders, and prefixes that end inside a name.
func prefixesOf(root string, all []sdk.Object) []string {
	prefixes := []string{root, root + "no-such-folder/", root + "no-such-name"}
	for _, object := range all[:min(len(all), 10)] {
		folder, _ := path.Split(object.Key)
		key := []rune(object.Key)
		for _, prefix := range []string{object.Key, folder, path.Dir(object.Key), string(key[:max(len(key)-6, 0)])} {
			if len(prefix) > len(root) && prefix != "." {
				prefixes = append(prefixes, prefix)
			}
		}
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}

func checkListing(t *trial) error { return t.checkQueries("") }
func checkFolders(t *trial) error { return t.checkQueries("/") }

func (t *trial) checkQueries(delimiter string) error {
	root, all, err := t.tree()
	if err != nil {
		return err
	}
	// Another process must agree, as another worker or the next run would.
	if t.source, err = t.open(t.cast.reader); err != nil {
		return err
	}
	for _, prefix := range prefixesOf(root, all) {
		query := sdk.Query{Prefix: prefix, Delimiter: delimiter}
		if _, err := t.wantListing(query, query.Select(all)); err != nil {
			return err
		}
	}
	return nil
}

func checkPaging(t *trial) error {
	const moreThanAPage = 1010 // most stores give 1,000 at a time
	objects := map[string][]byte{}
	for i := range moreThanAPage {
		objects[fmt.Sprintf("%04d", i)] = []byte("x")
	}
	_, err := t.seedAndList(objects)
	return err
}
