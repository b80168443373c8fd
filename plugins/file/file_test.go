package file

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"github.com/bucketline/bucketline/sdk"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// tree makes a folder of files that each hold their own name.
func tree(t *testing.T, names ...string) folder {
	dir := t.TempDir()
	for _, name := range names {
		expect(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777), nil)
		expect(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o666), nil)
	}
	return folder(dir)
}

func list(t *testing.T, f folder, query sdk.Query) (all []sdk.Object, err error) {
	err = source{f}.List(t.Context(), query, func(page []sdk.Object) error {
		all = append(all, page...)
		return nil
	})
	return all, err
}

func expectKeys(t *testing.T, f folder, query sdk.Query, want ...string) {
	t.Helper()
	var got []string
	for _, object := range must(list(t, f, query)) {
		got = append(got, object.Key)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%+v lists %q, want %q", query, got, want)
	}
}

func read(t *testing.T, f folder, object sdk.Object, offset int64) (string, error) {
	body, err := source{f}.Read(t.Context(), object, offset)
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return string(data), err
}

func expectFile(t *testing.T, f folder, name, want string) {
	t.Helper()
	if got := string(must(os.ReadFile(f.join(name)))); got != want {
		t.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

func TestPrefixesAndFolders(t *testing.T) {
	f := tree(t, "a/1", "a/b/2", "ab", "b/3")
	expectKeys(t, f, sdk.Query{}, "a/1", "a/b/2", "ab", "b/3")
	expectKeys(t, f, sdk.Query{Prefix: "a"}, "a/1", "a/b/2", "ab")
	expectKeys(t, f, sdk.Query{Prefix: "a/", Delimiter: "/"}, "a/1", "a/b/")
	expectKeys(t, f, sdk.Query{Prefix: "ab/"})
	expectKeys(t, f, sdk.Query{Prefix: "none/x"})
	for _, wrong := range []folder{f + "/none", f + "/ab"} {
		_, err := list(t, wrong, sdk.Query{})
		expect(t, err, sdk.ErrConfig)
	}
	if got := folder("/var/log/").Location().URL; got != "file:///var/log/" {
		t.Errorf("the URL is %s", got)
	}
}

func TestAListingOfSeveralPages(t *testing.T) {
	var names []string
	for i := range pageSize + 1 {
		names = append(names, fmt.Sprintf("%04d", i))
	}
	expectKeys(t, tree(t, names...), sdk.Query{}, names...)
}

func TestAnUnreadableFolderIsAnErrorUnlessThePrefixAvoidsIt(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads every folder")
	}
	f := tree(t, "open/1", "shut/2")
	expect(t, os.Chmod(f.join("shut"), 0), nil)
	t.Cleanup(func() { expect(t, os.Chmod(f.join("shut"), 0o777), nil) })
	_, err := list(t, f, sdk.Query{})
	expect(t, err, sdk.ErrDenied)
	expectKeys(t, f, sdk.Query{Prefix: "o"}, "open/1")
}

func TestNamesThatAreNotUTF8Arrive(t *testing.T) {
	if os.WriteFile(filepath.Join(t.TempDir(), "\xe9"), nil, 0o666) != nil {
		t.Skip("this file system takes only UTF-8")
	}
	names := []string{"caf\xe8/x", "caf\xe9/x", "caf\uFFFDE9/x"}
	f := tree(t, names...)
	objects := must(list(t, f, sdk.Query{Prefix: "caf"}))
	for i, name := range names {
		if got := must(read(t, f, objects[i], 0)); got != name || !utf8.ValidString(objects[i].Key) {
			t.Errorf("%q holds %q, want %q", objects[i].Key, got, name)
		}
	}
}

func FuzzKey(f *testing.F) {
	for _, seed := range []string{"a/b", "\xff\xfe", "\uFFFDE9", "\uFFFD2E\uFFFD2E\uFFFD2F", "\uFFFD"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if key := keyOf(text); !utf8.ValidString(key) || nameOf(key) != text {
			t.Errorf("%q has the key %q, which names %q", text, key, nameOf(key))
		}
		if name := nameOf(text); strings.Count(name, "/") != strings.Count(text, "/") || strings.Count(name, ".") != strings.Count(text, ".") {
			t.Errorf("%q names %q", text, name)
		}
	})
}

func TestAFileThatChangesIsGone(t *testing.T) {
	f := tree(t, "abcdef")
	object := must(source{f}.Stat(t.Context(), sdk.StatQuery{Key: "abcdef"}))
	if got := must(read(t, f, object, 4)); got != "ef" {
		t.Fatalf("read %q", got)
	}
	body := must(source{f}.Read(t.Context(), object, 0))
	defer body.Close()
	must(body.Read(make([]byte, 2)))
	expect(t, os.Chtimes(f.join("abcdef"), time.Time{}, object.Modified.Add(time.Microsecond)), nil)
	_, err := io.ReadAll(body)
	expect(t, err, sdk.ErrGone)
	_, err = read(t, f, object, 0)
	expect(t, err, sdk.ErrGone)
	expect(t, os.Remove(f.join("abcdef")), nil)
	_, err = read(t, f, object, 0)
	expect(t, err, sdk.ErrGone)
}

func TestNothingLeadsOutside(t *testing.T) {
	outer := tree(t, "in/real", "out/private")
	f := outer + "/in"
	for link, target := range map[string]string{"alias": "real", "loop": ".", "file": "../out/private", "dir": "../out"} {
		expect(t, os.Symlink(target, f.join(link)), nil)
	}
	expectKeys(t, f, sdk.Query{}, "alias", "dir", "file", "real")
	objects := must(list(t, f, sdk.Query{}))
	if got := must(read(t, f, objects[0], 0)); got != "in/real" {
		t.Errorf("the alias holds %q", got)
	}
	_, err := read(t, f, objects[2], 0)
	expect(t, err, sdk.ErrDenied)
	for key, class := range map[string]error{"../out/private": sdk.ErrData, outer.join("out/private"): sdk.ErrData, "dir/private": sdk.ErrDenied} {
		_, err := sink{f}.Stage(t.Context(), sdk.Target{Key: key, WriteID: "w1", Overwrite: true}, strings.NewReader("x"))
		expect(t, err, class)
		if _, err := (source{f}).Stat(t.Context(), sdk.StatQuery{Key: key}); err == nil {
			t.Errorf("%s can be read", key)
		}
		if _, err := list(t, f, sdk.Query{Prefix: key}); err == nil {
			t.Errorf("%s can be listed", key)
		}
	}
	expect(t, sink{f}.Delete(t.Context(), []string{"../out/private", "dir/private"}), sdk.ErrDenied)
	expectFile(t, outer, "out/private", "out/private")
}

func TestAStagedFileAppearsWhenPublished(t *testing.T) {
	for _, target := range []sdk.Target{{}, {Unique: true}, {Overwrite: true}} {
		target.Key, target.WriteID = "a/b/c.jsonl", "w1"
		s := sink{tree(t) + "/new"}
		expect(t, s.Discard(t.Context(), target, nil), nil)
		receipt := must(s.Stage(t.Context(), target, strings.NewReader("body")))
		expectKeys(t, s.folder, sdk.Query{})
		if entries := must(os.ReadDir(string(s.folder))); len(entries) != 1 || entries[0].Name()[0] != '.' {
			t.Fatalf("staging shows %v", entries)
		}
		expect(t, s.Publish(t.Context(), target, receipt), nil)
		expect(t, s.Publish(t.Context(), target, receipt), nil)
		if entries := must(os.ReadDir(string(s.folder))); len(entries) != 1 {
			t.Fatalf("publishing leaves %v", entries)
		}
		expect(t, s.Discard(t.Context(), target, receipt), nil)
		expectFile(t, s.folder, target.Key, "body")
	}
}

func TestPublishResumesAfterACrashBetweenItsSteps(t *testing.T) {
	s, target := sink{tree(t)}, sdk.Target{Key: "k", WriteID: "w1"}
	receipt := must(s.Stage(t.Context(), target, strings.NewReader("body")))
	expect(t, os.Link(s.join(stagedName("w1")), s.join("k")), nil)
	expect(t, s.Publish(t.Context(), target, receipt), nil)
	_, err := os.Stat(s.join(stagedName("w1")))
	expect(t, err, os.ErrNotExist)
}

func TestOneOfManyWritersGetsAKey(t *testing.T) {
	s := sink{tree(t)}
	outcomes := make([]error, 8)
	var publishers sync.WaitGroup
	start := make(chan struct{})
	for i := range outcomes {
		target := sdk.Target{Key: "a/k", WriteID: fmt.Sprint(i)}
		receipt := must(s.Stage(t.Context(), target, strings.NewReader(target.WriteID)))
		publishers.Go(func() {
			<-start
			outcomes[i] = s.Publish(t.Context(), target, receipt)
		})
	}
	close(start)
	publishers.Wait()
	winner := slices.Index(outcomes, nil)
	expectFile(t, s.folder, "a/k", fmt.Sprint(winner))
	for _, err := range slices.Delete(outcomes, winner, winner+1) {
		expect(t, err, sdk.ErrExists)
	}
}

func TestKeysThatCannotBeWritten(t *testing.T) {
	s := sink{tree(t, "dir/file")}
	for key, class := range map[string]error{
		"dir/file": sdk.ErrExists, "dir": sdk.ErrData, "dir/file/x": sdk.ErrData, "a//b": sdk.ErrData, "a/": sdk.ErrData,
		"": sdk.ErrData, "a\x00": sdk.ErrData, "new/" + strings.Repeat("x", 256): sdk.ErrData, stagedName("w2"): sdk.ErrData,
	} {
		_, err := s.Stage(t.Context(), sdk.Target{Key: key, WriteID: "w1"}, strings.NewReader("x"))
		expect(t, err, class)
	}
	target := sdk.Target{Key: "dir/file", WriteID: "w1", Overwrite: true}
	expect(t, s.Publish(t.Context(), target, must(s.Stage(t.Context(), target, strings.NewReader("new")))), nil)
	expectFile(t, s.folder, "dir/file", "new")
}

func TestFailedAndDiscardedWritesLeaveNothing(t *testing.T) {
	s, target := sink{tree(t)}, sdk.Target{Key: "a/k", WriteID: "w1"}
	_, err := s.Stage(t.Context(), target, io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	expect(t, err, io.ErrUnexpectedEOF)
	target.WriteID = "w2"
	receipt := must(s.Stage(t.Context(), target, strings.NewReader("body")))
	expect(t, s.Discard(t.Context(), target, nil), nil)
	expect(t, s.Publish(t.Context(), target, receipt), sdk.ErrGone)
	if left := must(os.ReadDir(string(s.folder))); len(left) > 0 {
		t.Errorf("left are %v", left)
	}
}

func TestDelete(t *testing.T) {
	f := tree(t, "a/1", "a/2", "b")
	expect(t, sink{f}.Delete(t.Context(), []string{"a/1", "a", "missing", "a/2/x", "b"}), nil)
	expectKeys(t, f, sdk.Query{}, "a/2")
}
