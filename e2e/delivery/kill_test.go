package delivery_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the random kills and faults")
	rounds = flag.Int("rounds", 3, "the rounds of random kills for each shape of job")
)

// A trial is a job of some shape, and all that it must deliver.
type trial struct {
	*rig
	outputs []output
	// letters are the broken lines that the dead letter must hold. A job without one is fed none.
	letters    []string
	deadLetter bool
}

type output struct {
	e2e.Place
	prefix string
}

var shapes = map[string]func(*rig) *trial{
	"gzip": func(r *rig) *trial {
		r.define("", r.s3(gzipped))
		return &trial{rig: r, outputs: []output{{r.Store, "out/"}}}
	},
	"file": func(r *rig) *trial {
		folder := e2e.NewFolder(r.t)
		file := fmt.Sprintf("{file: {%s, retry: {interval: 2ms}, %%s}}", folder.Options())
		r.define("", fmt.Sprintf("["+file+", "+file+"]", `object-name: {name: "apps/${app}"}, preprocessors: [gzip]`, literal))
		return &trial{rig: r, outputs: []output{{folder, "apps/"}, {folder, "out/"}}}
	},
	"partitioned Parquet, literal keys and dead letters": func(r *rig) *trial {
		r.define("payload-mode: json", fmt.Sprintf("[%s, %s]\ndead-letter: %s",
			r.s3("object-name: {name: lake}, partition-by: day, timestamp-field: time, preprocessors: [parquet]"),
			r.s3(literal), r.s3("object-name: {name: dead}")))
		return &trial{rig: r, outputs: []output{{r.Store, "lake/"}, {r.Store, "out/"}}, deadLetter: true}
	},
}

func needsPluginKills(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the test finds plugins through /proc")
	}
}

func eachShape(t *testing.T, test func(*trial)) {
	needsPluginKills(t)
	t.Parallel()
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) { test(shape(newRig(t))) })
	}
}

func (j *trial) feed(objects, events int) {
	j.add(objects, events)
	if j.deadLetter {
		j.letters = append(j.letters, fmt.Sprintf("{broken %d", j.added))
		j.Put(fmt.Sprintf("in/%03d-broken", j.added), []byte(j.letters[len(j.letters)-1]+"\n"))
	}
}

// expectSound checks what must hold at any time: each visible object is whole, and no event is there twice.
func (j *trial) expectSound() {
	j.t.Helper()
	for _, out := range j.outputs {
		ids, err := e2e.Values(out, out.prefix, "id")
		e2e.Must(j.t, err)
		e2e.Must(j.t, e2e.Compare(ids, slices.Compact(slices.Sorted(slices.Values(ids)))))
	}
}

// expectComplete checks a run that was left to end, and all that the job has written.
func (j *trial) expectComplete(result e2e.Result) {
	j.t.Helper()
	if s := result.Summary(); s.Error != "" || s.Objects.Failed+s.Objects.Pending > 0 {
		j.t.Fatalf("the run did not deliver everything\n%s", result.Stderr)
	}
	for _, out := range j.outputs {
		e2e.ExpectDelivered(j.t, out, out.prefix, j.ids)
	}
	letters, err := e2e.Values(j.Store, "dead/", "event")
	e2e.Must(j.t, err)
	e2e.Must(j.t, e2e.Compare(letters, j.letters))
}

// nth picks the nth moment at which the job changes something.
func nth(n int) func(moment) bool {
	return func(at moment) bool {
		if !strings.HasSuffix(string(at), "Object") && !strings.Contains(string(at), "List") {
			n--
		}
		return n == 0
	}
}

func TestKillAtEveryWrite(t *testing.T) {
	j := shapes["gzip"](newRig(t).onOutsideNATS())
	for n := 1; ; n++ {
		j.feed(1, 5)
		result, killed := j.runWith(nth(n), (*e2e.Process).Kill)
		if !killed {
			j.expectComplete(result)
			if n < 24 {
				t.Errorf("a run had only %d moments; the proxies miss some", n-1)
			}
			return
		}
		j.expectSound()
		j.expectComplete(j.run())
	}
}

func TestKillAtEachStepOfTheCommit(t *testing.T) {
	eachShape(t, func(j *trial) {
		j.onOutsideNATS()
		for _, at := range []moment{"after intend", "before commit", "after commit", "before finish", "after finish"} {
			j.feed(2, 10)
			j.killAt(at)
			j.expectSound()
			j.expectComplete(j.run())
		}
		// The run that recovers is killed as well.
		j.feed(2, 10)
		for _, at := range []moment{"before commit", "after take", "after commit", "before finish"} {
			j.killAt(at)
			j.expectSound()
		}
		j.expectComplete(j.run())
	})
}

func TestKillPluginsAtEachStepOfTheCommit(t *testing.T) {
	eachShape(t, func(j *trial) {
		j.onOutsideNATS()
		moments := []moment{"after GetObject", "after intend", "after commit"}
		if _, onS3 := j.outputs[0].Place.(e2e.Store); onS3 {
			moments = append(moments, "after CreateMultipartUpload", "after UploadPart", "before CompleteMultipartUpload", "after CompleteMultipartUpload")
		}
		for _, at := range moments {
			j.feed(2, 10)
			j.expectComplete(j.runUntil(at, func(p *e2e.Process) {
				if p.KillPlugins() == 0 {
					j.t.Error("found no plugin to kill")
				}
			}))
		}
	})
}

func TestKillTheWASMProcessAtEachStep(t *testing.T) {
	needsPluginKills(t)
	r := newRig(t).onOutsideNATS()
	module, err := testbed.Example("mask-go", "")
	e2e.Must(t, err)
	r.define("", fmt.Sprintf("%s\nactions: [{wasm: {module: %q}}]", r.s3(gzipped), module))
	j := &trial{rig: r, outputs: []output{{r.Store, "out/"}}}
	for _, at := range []moment{"after intend", "after CreateMultipartUpload", "before commit", "after commit"} {
		j.feed(1, 40_000) // large enough to be in the module while its output is staged
		j.expectComplete(j.runUntil(at, func(p *e2e.Process) {
			if p.KillChildren("serve-wasm") == 0 {
				t.Errorf("found no WASM process to kill %s", at)
			}
		}))
	}
}

// The NATS server is the embedded one, so it dies with the host.
func TestKillAtRandomBehindAFaultyStore(t *testing.T) {
	eachShape(t, func(j *trial) {
		random := rand.New(rand.NewPCG(*seed, 0))
		faults := testbed.RandomFaults(*seed, 0.15)
		kills := 0
		// A quick run can end before its kill, so a shape with few requests may need more rounds.
		for round := 0; round < *rounds || kills < *rounds && round < *rounds+3; round++ {
			j.feed(4, 50)
			if round == 0 {
				j.feed(1, 20_000) // large enough to be streamed
			}
			for range 4 {
				if j.killAtRandom(random, faults) {
					kills++
				}
				j.expectSound()
			}
			j.Proxy.SetHook(faults)
			j.expectComplete(j.run())
		}
		if kills < *rounds {
			j.t.Errorf("only %d runs met their kill", kills)
		}
	})
}

// killAtRandom kills the host or its plugins a random while after a random request.
func (j *trial) killAtRandom(random *rand.Rand, faults testbed.Hook) (killed bool) {
	var steps atomic.Int64
	steps.Store(1 + random.Int64N(24))
	delay, plugins := time.Duration(random.IntN(15_000))*time.Microsecond, random.IntN(3) == 0
	due := make(chan struct{})
	j.Proxy.SetHook(func(step testbed.Step) testbed.Fault {
		if steps.Add(-1) == 0 {
			close(due)
		}
		return faults(step)
	})
	process := j.start()
	defer process.Wait()
	select {
	case <-process.Ended():
		return false
	case <-due:
	}
	if time.Sleep(delay); plugins {
		return process.KillPlugins() > 0
	}
	process.Kill()
	return true
}

// Without its ledger the job is like any other tool, and the check says so.
func TestTheCheckFailsWithoutTheLedger(t *testing.T) {
	for at, want := range map[moment]string{"after UploadPart": "1 still staged", "after CompleteMultipartUpload": "10 repeated"} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			r.define("", r.s3(gzipped))
			r.add(1, 10)
			r.killAt(at)
			r.run("--state", t.TempDir()).Expect(0)
			if err := e2e.CheckDelivered(r.Store, "out/", r.ids); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
