package bus_test

import (
	"errors"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/internal/testbed"
)

var quiet = slog.New(slog.DiscardHandler)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, options bus.Options) (*bus.Bus, *bus.Bucket) {
	t.Helper()
	b, err := bus.Open(options, quiet)
	must(t, err)
	t.Cleanup(b.Close)
	bucket, err := b.Bucket(t.Context(), jetstream.KeyValueConfig{Bucket: "test"})
	must(t, err)
	return b, bucket
}

// note adds a number to a list, once however often the change is applied.
func note(t *testing.T, bucket *bus.Bucket, number int) error {
	_, err := bus.Update(t.Context(), bucket, "notes", func(notes *map[int]bool, _ uint64) error {
		if *notes == nil {
			*notes = map[int]bool{}
		}
		(*notes)[number] = true
		return nil
	})
	return err
}

func expectNotes(t *testing.T, bucket *bus.Bucket, want int) {
	t.Helper()
	record, err := bus.Load[map[int]bool](t.Context(), bucket, "notes")
	must(t, err)
	if len(record.Value) != want {
		t.Fatalf("%d of %d acknowledged writes are there", len(record.Value), want)
	}
}

func TestSwapFindsOutWhatBecameOfAWrite(t *testing.T) {
	node := testbed.StartNATS(t, 1).Nodes[0]
	proxy := node.NewProxy(t)
	_, bucket := open(t, bus.Options{URL: proxy.URL})
	_, rival := open(t, bus.Options{URL: node.Address})
	for key, test := range map[string]struct {
		landed, overwritten bool
		want                error
	}{
		"lost-request":             {},
		"lost-reply":               {landed: true},
		"lost-request-overwritten": {overwritten: true, want: bus.ErrMaybeLanded},
		"lost-reply-overwritten":   {landed: true, overwritten: true, want: bus.ErrMaybeLanded},
	} {
		var dropped atomic.Bool
		proxy.SetHook(func(request testbed.Request) bool {
			drop := strings.HasPrefix(request.Subject, "$KV.") && request.After == test.landed && dropped.CompareAndSwap(false, true)
			if drop && test.overwritten {
				if err := rival.Put(t.Context(), key, []byte("theirs")); err != nil {
					t.Error(err)
				}
			}
			return drop
		})
		revision, err := bucket.Swap(t.Context(), key, []byte("mine"), 0)
		_, stored, _ := rival.Get(t.Context(), key)
		if !dropped.Load() || !errors.Is(err, test.want) || err == nil && revision != stored {
			t.Errorf("%s: revision %d of %d, and %v", key, revision, stored, err)
		}
	}
	if _, err := bucket.Swap(t.Context(), "lost-reply", []byte("late"), 0); !errors.Is(err, bus.ErrConflict) || errors.Is(err, bus.ErrMaybeLanded) {
		t.Errorf("a plain conflict gave %v", err)
	}
}

func TestAPurgedKeyIsMissingAndCannotBeSwapped(t *testing.T) {
	_, bucket := open(t, bus.Options{State: t.TempDir()})
	revision, err := bucket.Swap(t.Context(), "a.b", []byte("1"), 0)
	must(t, err)
	must(t, bucket.Purge(t.Context(), "a.>", 0))
	if _, _, err := bucket.Get(t.Context(), "a.b"); !errors.Is(err, bus.ErrMissing) {
		t.Errorf("Get gave %v", err)
	}
	if _, err := bucket.Swap(t.Context(), "a.b", []byte("2"), revision); !errors.Is(err, bus.ErrConflict) {
		t.Errorf("Swap gave %v", err)
	}
}

func TestARecordOfANewerFormatIsRefused(t *testing.T) {
	_, bucket := open(t, bus.Options{State: t.TempDir()})
	for stored, want := range map[string]string{`{"version":99,"value":"text"}`: "newer Bucketline", `{"version":1,`: "damaged"} {
		must(t, bucket.Put(t.Context(), "key", []byte(stored)))
		if _, err := bus.Load[int](t.Context(), bucket, "key"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWritesOutlastTheLeadersOfACluster(t *testing.T) {
	t.Parallel()
	cluster := testbed.StartNATS(t, 3)
	b, bucket := open(t, bus.Options{URL: cluster.URL})
	stream, err := b.JetStream.Stream(t.Context(), "KV_test")
	must(t, err)
	info := stream.CachedInfo()
	if info.Config.Replicas != 3 {
		t.Errorf("the bucket has %d replicas", info.Config.Replicas)
	}
	var writers sync.WaitGroup
	for writer := range 3 {
		writers.Go(func() {
			for i := range 20 {
				if err := note(t, bucket, writer*20+i); err != nil {
					t.Error(err)
				}
				for _, node := range cluster.Nodes {
					if writer == 0 && i == 5 && node.Name == info.Cluster.Leader {
						node.Kill()
					}
				}
			}
		})
	}
	writers.Wait()
	expectNotes(t, bucket, 60)
}

func TestCommandsThatComeAndGoShareAStateFolder(t *testing.T) {
	t.Parallel()
	options := bus.Options{State: t.TempDir()}
	command := func(number int) error {
		b, err := bus.Open(options, quiet)
		if err != nil {
			return err
		}
		defer b.Close()
		bucket, err := b.Bucket(t.Context(), jetstream.KeyValueConfig{Bucket: "test"})
		if err != nil {
			return err
		}
		return note(t, bucket, number)
	}
	var users sync.WaitGroup
	for user := range 4 {
		users.Go(func() {
			for i := range 25 {
				if err := command(user*25 + i); err != nil {
					t.Error(err)
				}
			}
		})
	}
	users.Wait()
	_, bucket := open(t, options)
	expectNotes(t, bucket, 100)
}

func TestOtherUsersCannotConnectToTheEmbeddedServer(t *testing.T) {
	state := t.TempDir()
	open(t, bus.Options{State: state})
	file := filepath.Join(state, "nats", "url")
	info, err := os.Stat(file)
	must(t, err)
	if info.Mode().Perm()&fs.FileMode(0o077) != 0 && runtime.GOOS != "windows" {
		t.Errorf("the token's file has mode %s", info.Mode())
	}
	text, err := os.ReadFile(file)
	must(t, err)
	address, err := url.Parse(string(text))
	must(t, err)
	if address.Hostname() != "127.0.0.1" {
		t.Fatalf("the server is on %s", address.Host)
	}
	if _, err := nats.Connect(address.Host); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("connecting without the token gave %v", err)
	}
}

func TestAServerWithoutJetStreamIsRefusedAtOnce(t *testing.T) {
	plain, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true})
	must(t, err)
	plain.Start()
	defer plain.Shutdown()
	if !plain.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	if _, err := bus.Open(bus.Options{URL: plain.ClientURL()}, quiet); err == nil || !strings.Contains(err.Error(), "has no JetStream") {
		t.Errorf("got %v", err)
	}
}
