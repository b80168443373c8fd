package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
	"github.com/bucketline/bucketline/sdk/plugintest"
)

func ExampleClass_Errorf() {
	err := sdk.ErrDenied.Errorf("%s is archived", "logs/a.gz")
	fmt.Println(err, errors.Is(err, sdk.ErrDenied), sdk.Passing(err))
	fmt.Println(sdk.Passing(errors.New("connection reset")))
	// Output:
	// logs/a.gz is archived true false
	// true
}

func ExampleQuery_Select() {
	all := []sdk.Object{{Key: "logs/a.gz"}, {Key: "logs/2024/b.gz"}, {Key: "logs/2024/c.gz"}, {Key: "other"}}
	for _, object := range (sdk.Query{Prefix: "logs/", Delimiter: "/"}).Select(all) {
		fmt.Println(object.Key, object.Folder)
	}
	// Output:
	// logs/a.gz false
	// logs/2024/ true
}

func TestTheExampleSourceConforms(t *testing.T) {
	open := func(_ context.Context, g Greetings) (Greetings, error) { return g, nil }
	plugintest.Run(t, sdk.Plugin{Name: "greetings", Input: sdk.SourceInput(open)}, plugintest.Setup{})
}

// A puppet is a source and a sink made of a test's functions.
type puppet struct {
	list  func(page func([]sdk.Object) error) error
	body  io.Reader
	write func(sdk.Target, io.Reader) error
}

func (p puppet) List(_ context.Context, _ sdk.Query, page func([]sdk.Object) error) error {
	return p.list(page)
}

func (p puppet) Read(context.Context, sdk.Object, int64) (io.ReadCloser, error) {
	return io.NopCloser(p.body), nil
}

func (p puppet) Write(_ context.Context, target sdk.Target, body io.Reader) error {
	return p.write(target, body)
}

func connect(t *testing.T, plugin sdk.Plugin) *sdk.Client {
	conn, stop, err := plugintest.Setup{}.Suite(plugin).Plugin.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return sdk.NewClient(conn)
}

func (p puppet) as(t *testing.T, role sdk.Role) *sdk.Client {
	open := func(context.Context, struct{}) (puppet, error) { return p, nil }
	client := connect(t, sdk.Plugin{Name: "puppet", Input: sdk.SourceInput(open), Output: sdk.ObjectOutput(open)})
	if _, err := client.Configure(t.Context(), role, []byte("{}")); err != nil {
		t.Fatal(err)
	}
	return client
}

func listAll(t *testing.T, p puppet) (all []sdk.Object, err error) {
	err = p.as(t, sdk.RoleSource).List(t.Context(), sdk.Query{}, func(page []sdk.Object) error {
		all = append(all, page...)
		return nil
	})
	return all, err
}

func TestErrorsKeepTheirClassAndText(t *testing.T) {
	for _, class := range []sdk.Class{sdk.ErrConfig, sdk.ErrCredentials, sdk.ErrData, sdk.ErrGone, sdk.ErrDenied, sdk.ErrExists, sdk.ErrUnsupported} {
		_, err := listAll(t, puppet{list: func(func([]sdk.Object) error) error { return fmt.Errorf("outer: %w", class.Errorf("100%% é")) }})
		if !errors.Is(err, class) || err.Error() != "outer: 100% é" {
			t.Errorf("%s arrived as %v", class, err)
		}
	}
	for _, sent := range []error{errors.New("reset"), io.EOF, sdk.Class("of the author's own")} {
		if _, err := listAll(t, puppet{list: func(func([]sdk.Object) error) error { return sent }}); !sdk.Passing(err) {
			t.Errorf("%v arrived as %v", sent, err)
		}
	}
}

func TestPageOfAnySizeArrives(t *testing.T) {
	objects := make([]sdk.Object, 20_000) // over the largest message
	for i := range objects {
		objects[i].Key = strings.Repeat("k", 1024)
	}
	if got, err := listAll(t, puppet{list: func(page func([]sdk.Object) error) error { return page(objects) }}); len(got) != len(objects) {
		t.Errorf("got %d objects and %v", len(got), err)
	}
}

func TestKeyThatIsNotUTF8IsNamed(t *testing.T) {
	_, err := listAll(t, puppet{list: func(page func([]sdk.Object) error) error { return page([]sdk.Object{{Key: "a\xff"}}) }})
	if err == nil || !strings.Contains(err.Error(), `"a\xff", which is not UTF-8`) {
		t.Errorf("got %v", err)
	}
}

func TestStatFallsBackOnTheListing(t *testing.T) {
	client := puppet{list: func(page func([]sdk.Object) error) error {
		return page([]sdk.Object{{Key: "a", Size: 1, Version: "v7"}, {Key: "ab", Size: 2}})
	}}.as(t, sdk.RoleSource)
	if got, err := client.Stat(t.Context(), sdk.StatQuery{Key: "a"}); got.Size != 1 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := client.Stat(t.Context(), sdk.StatQuery{Key: "a", Version: "v6"}); !errors.Is(err, sdk.ErrGone) {
		t.Errorf("another version gave %v", err)
	}
}

func TestBrokenReadGivesItsBytesAndThenFails(t *testing.T) {
	client := puppet{body: io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))}.as(t, sdk.RoleSource)
	body, err := client.Read(t.Context(), sdk.Object{}, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if got, err := io.ReadAll(body); string(got) != "half" || !sdk.Passing(err) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTargetArrivesWhole(t *testing.T) {
	sent := sdk.Target{
		Key: "k", WriteID: "w", Unique: true, Overwrite: true, SizeLimit: 9, ContentType: "t", ContentEncoding: "e",
		Metadata: map[string]string{"a": "b"}, Values: []string{"v"},
	}
	client := puppet{write: func(got sdk.Target, _ io.Reader) error {
		if !reflect.DeepEqual(got, sent) {
			return fmt.Errorf("got %+v", got)
		}
		return nil
	}}.as(t, sdk.RoleSink)
	if err := client.Write(t.Context(), sent, strings.NewReader("")); err != nil {
		t.Error(err)
	}
}

func TestUnreadBodyIsNoSuccess(t *testing.T) {
	client := puppet{write: func(sdk.Target, io.Reader) error { return nil }}.as(t, sdk.RoleSink)
	for _, size := range []int{1, 8 << 20} {
		err := client.Write(t.Context(), sdk.Target{}, strings.NewReader(strings.Repeat("x", size)))
		if err == nil || !strings.Contains(err.Error(), "without reading the whole body") {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}

func TestWrongOptionKeepsItsPlaceAndHint(t *testing.T) {
	client := connect(t, sdk.Plugin{Name: "pager", Output: sdk.EventOutput(OpenPager)})
	for options, want := range map[string]string{
		`{"token":"short"}`:                  "token: a token has at least 8 characters",
		`{"token":"long-enough","longst":1}`: `longst: unknown option "longst"; did you mean "longest"?`,
	} {
		_, err := client.Configure(t.Context(), sdk.RoleSink, []byte(options))
		if _, ok := errors.AsType[*option.Error](err); !ok || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := client.Configure(t.Context(), sdk.RoleSource, []byte("{}")); !errors.Is(err, sdk.ErrUnsupported) {
		t.Errorf("a role that it lacks gave %v", err)
	}
}

func TestUnusableDescriptions(t *testing.T) {
	for want, d := range map[string]sdk.Description{
		"input's options":    {Name: "a", Source: &sdk.SourceDescription{}},
		"output's options":   {Name: "a", Sink: &sdk.SinkDescription{Schema: []byte("null"), Kind: sdk.KindStaged}},
		"upgrade bucketline": {Name: "a", Sink: &sdk.SinkDescription{Schema: []byte("{}")}},
	} {
		if err := d.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
