package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/internal/testbed"
	"github.com/bucketline/bucketline/sdk"
)

// A race is planners and workers that claim, take, commit, fold and sweep at random.
type race struct {
	all []ledger.Object
	mu  sync.Mutex
	// commits counts, for each key, the commits that were acknowledged.
	commits map[string]int
}

func (c *race) step(ctx context.Context, l *ledger.Ledger, index *ledger.Index, random *rand.Rand) error {
	switch random.IntN(8) {
	case 0:
		return l.Fold(ctx)
	case 1:
		return l.Sweep(ctx)
	case 2:
		return index.Age(ctx, true, time.Hour, time.Now())
	case 3, 4:
		first := random.IntN(len(c.all))
		_, _, err := index.Claim(ctx, ledger.Plan{}, c.all[first:min(first+1+random.IntN(120), len(c.all))])
		return err
	}
	tasks, err := l.Tasks(ctx)
	if err != nil || len(tasks) == 0 {
		return err
	}
	return c.work(ctx, l, tasks[random.IntN(len(tasks))].ID, random.IntN(5))
}

// work dies after that many of its steps.
func (c *race) work(ctx context.Context, l *ledger.Ledger, id ledger.ID, steps int) error {
	attempt, err := l.Take(ctx, id)
	if err != nil || steps == 0 {
		return err
	}
	if attempt.State() == ledger.Planned {
		list, err := attempt.Objects(ctx)
		if err == nil {
			err = attempt.Commit(ctx, ledger.Result{})
		}
		if err != nil {
			return err
		}
		c.mu.Lock()
		for _, object := range list {
			c.commits[object.Key]++
		}
		c.mu.Unlock()
	}
	if steps == 1 {
		return nil
	}
	return attempt.Finish(ctx)
}

func TestRacingPlannersAndWorkersCommitEachObjectOnce(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, ctx := newRig(t), t.Context()
			c := &race{all: objects(0, 3000), commits: map[string]int{}}
			var racers sync.WaitGroup
			for racer := range uint64(4) {
				own, random := r.connect(r.node.Address), rand.New(rand.NewPCG(seed, racer))
				index := own.index()
				racers.Go(func() {
					for range 100 {
						err := c.step(ctx, own.Ledger, index, random)
						if err != nil && !errors.Is(err, ledger.ErrFinished) && !errors.Is(err, ledger.ErrReplaced) {
							t.Error(err)
						}
					}
				})
			}
			racers.Wait()

			_, _, err := r.index().Claim(ctx, ledger.Plan{}, c.all)
			r.must(err)
			tasks, err := r.Tasks(ctx)
			r.must(err)
			for _, task := range tasks {
				if task.State() != ledger.Done {
					r.must(c.work(ctx, r.Ledger, task.ID, 2))
				}
			}
			for _, object := range c.all {
				equal(t, "commits of "+object.Key, c.commits[object.Key], 1)
			}
			equal(t, "new at the next poll", len(r.poll(c.all, true, time.Hour, time.Now())), 0)
			cleared, err := r.ClearFingerprints(ctx)
			r.must(err)
			equal(t, "fingerprints", cleared, len(c.all))
			keys, _ := r.size()
			equal(t, "keys left", keys, 1)
		})
	}
}

func TestAMissingEntryNeverMeansUnclaimed(t *testing.T) {
	r := newRig(t)
	proxy := r.node.NewProxy(t)
	index := r.connect(proxy.URL).index()
	id := r.claim(objects(0, 5))
	r.finish(id, ledger.Result{})
	// The planner has read the head that names the task, which is folded before it reads the task.
	var folded atomic.Bool
	proxy.SetHook(func(request testbed.Request) bool {
		if strings.Contains(request.Payload, string(id)) && folded.CompareAndSwap(false, true) {
			if err := r.Fold(t.Context()); err != nil {
				t.Error(err)
			}
		}
		return false
	})
	_, won, err := index.Claim(t.Context(), ledger.Plan{}, objects(0, 7))
	r.must(err)
	equal(t, "folded in between", folded.Load(), true)
	equal(t, "objects won", len(won), 2)
}

func TestOpenTasksAreBounded(t *testing.T) {
	r := newRig(t)
	index := r.index()
	var last ledger.ID
	for _, object := range objects(0, ledger.MaxOpenTasks) {
		var err error
		last, _, err = index.Claim(t.Context(), ledger.Plan{}, []ledger.Object{object})
		r.must(err)
	}
	_, _, err := index.Claim(t.Context(), ledger.Plan{}, objects(-1, 0))
	equal(t, "one too many", err, ledger.ErrFull)
	r.finish(last, ledger.Result{})
	r.must(r.Fold(t.Context()))
	r.claim(objects(-1, 0))
}

func TestAReplacedAttemptCanChangeNothing(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	id := r.claim(objects(0, 1))
	old, successor := r.take(id), r.take(id)
	equal(t, "deaths", successor.Deaths(), 1)
	for _, err := range []error{old.Intend(ctx, ledger.Sink{}, ledger.Staged{}), old.Commit(ctx, ledger.Result{}), old.Finish(ctx), old.Yield(ctx)} {
		equal(t, "the old attempt's error", err, ledger.ErrReplaced)
	}
	r.must(successor.Yield(ctx))
	equal(t, "deaths after a yield", r.take(id).Deaths(), 1)

	r.finish(id, ledger.Result{})
	r.must(r.Fold(ctx))
	equal(t, "a commit after the fold", old.Commit(ctx, ledger.Result{}), ledger.ErrReplaced)
	_, err := r.Take(ctx, id)
	equal(t, "a take after the fold", err, ledger.ErrFinished)
}

// ErrReplaced lets a worker discard, so it must never follow a commit that landed.
func TestAnUnansweredCommitIsDiscardedOnlyWhenItSurelyLost(t *testing.T) {
	r := newRig(t)
	proxy := r.node.NewProxy(t)
	worker := r.connect(proxy.URL)
	for i, test := range []struct {
		landed, folded bool
		want           error
	}{
		{landed: false, want: ledger.ErrReplaced},
		{landed: true, want: ledger.ErrOvertaken},
		{landed: false, folded: true, want: ledger.ErrOvertaken},
		{landed: true, folded: true, want: ledger.ErrOvertaken},
	} {
		attempt := worker.take(r.claim(objects(i, i+1)))
		var dropped atomic.Bool
		proxy.SetHook(func(request testbed.Request) bool {
			if request.After != test.landed || !dropped.CompareAndSwap(false, true) {
				return false
			}
			successor, err := r.Take(t.Context(), attempt.ID)
			if err == nil && test.folded {
				err = errors.Join(successor.Finish(t.Context()), r.Fold(t.Context()))
			}
			if err != nil {
				t.Error(err)
			}
			return true
		})
		equal(t, fmt.Sprintf("%+v", test), attempt.Commit(t.Context(), ledger.Result{}), test.want)
	}
}

func TestListsLongerThanAMessageComeBackWhole(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	id := r.claim(objects(0, 20_000))
	attempt := r.take(id)
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for i := range 200 {
				staged := ledger.Staged{Key: strings.Repeat("k", 900), WriteID: fmt.Sprint(writer, "-", i)}
				if err := attempt.Intend(ctx, ledger.Sink{Name: fmt.Sprint(writer % 2)}, staged); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()

	successor := r.take(id)
	list, err := successor.Objects(ctx)
	r.must(err)
	equal(t, "the last object", list[len(list)-1], objects(19_999, 20_000)[0])
	staged, sinks, err := successor.Staged(ctx)
	r.must(err)
	distinct := map[string]bool{}
	for _, s := range staged {
		distinct[s.WriteID] = true
	}
	equal(t, "intents, distinct ones and sinks", [3]int{len(staged), len(distinct), len(sinks)}, [3]int{1600, 1600, 2})
}

func TestOneOpenTaskHoldsALiteralKey(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	holder, sameRun := r.take(r.claim(objects(0, 1))), r.take(r.claim(objects(1, 2)))
	id, _, err := r.index().Claim(ctx, ledger.Plan{RunID: "later"}, objects(2, 3))
	r.must(err)
	laterRun := r.take(id)
	taken := func(a *ledger.Attempt) bool {
		err := a.ClaimKey(ctx, "", "key")
		if !errors.Is(err, sdk.ErrExists) {
			r.must(err)
		}
		return err != nil
	}
	equal(t, "taken while its holder is open", [3]bool{taken(holder), taken(sameRun), taken(laterRun)}, [3]bool{false, true, true})
	r.finish(holder.ID, ledger.Result{})
	equal(t, "taken once it is done", [2]bool{taken(sameRun), taken(laterRun)}, [2]bool{true, false})
}
