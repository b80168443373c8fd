//go:build linux

package soak

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bucketline/bucketline/internal/testbed"
)

const (
	faultEvery = 1000 * time.Millisecond
	// latency makes tasks last, so that faults find them in hand.
	latency = 40 * time.Millisecond
	// longestFreeze outlasts a worker's lease, and the silence after which a plugin is ended.
	longestFreeze = 14 * time.Second
)

// A roll is the chance in one fault. The seed fixes the faults and their rolls, but not what the cluster is doing at the time.
type roll struct {
	pick int
	// share, from 0 to 1, says how long the fault lasts.
	share float64
	// hurried says that the time to wait for a busy worker is up.
	hurried bool
}

func (r roll) of(longest time.Duration) time.Duration {
	return time.Duration(r.share * float64(longest))
}

// A fault reports whether it has found something to strike.
type fault func(roll) bool

type repair struct {
	due time.Time
	do  func()
}

type chaos struct {
	*soak
	dice *rand.Rand
	// repairs holds what is broken, by name. Nothing is struck again before its repair.
	repairs map[string]repair

	// mu guards what the proxy's hook shares.
	mu     sync.Mutex
	struck map[string]int
	traps  []*trap
	// writing counts, by worker, the writes to the store that are under way.
	writing [3]int
}

func (s *soak) newChaos(seed uint64) *chaos {
	return &chaos{soak: s, dice: rand.New(rand.NewPCG(seed, 0)), repairs: map[string]repair{}, struck: map[string]int{}}
}

func (c *chaos) faults() []fault {
	before := func(step testbed.Step) bool { return !step.After }
	others := []fault{
		c.counted("SIGKILL of a worker", c.killWorker),
		c.counted("SIGSTOP of a worker", c.freezeWorker),
		c.counted("SIGKILL of a plugin", c.signalChild("serve-plugin", syscall.SIGKILL)),
		c.counted("SIGSTOP of a plugin", c.signalChild("serve-plugin", syscall.SIGSTOP)),
		c.counted("SIGKILL of a WASM process", c.signalChild("serve-wasm", syscall.SIGKILL)),
		c.counted("SIGSTOP of a WASM process", c.signalChild("serve-wasm", syscall.SIGSTOP)),
		c.counted("full spool disk", c.fillDisk),
		c.trapped("throttling", testbed.Throttle(), before),
		c.trapped("expired credentials", testbed.Refuse(http.StatusBadRequest, "ExpiredToken"), before),
		c.trapped("cut bodies", testbed.CutBody(), func(step testbed.Step) bool { return step.After && step.Request.Method == http.MethodGet }),
		c.trapped("lost replies", testbed.Reset(), func(step testbed.Step) bool { return step.After && step.Request.Method != http.MethodGet }),
	}
	// NATS is struck half as often, or the workers would spend the soak waiting for elections.
	return append(slices.Repeat(others, 2), c.counted("SIGKILL of NATS nodes", c.killNATS), c.counted("SIGSTOP of a NATS node", c.freezeNATS))
}

// cause deals faults from a shuffled deck of all kinds until so many have struck, and then repairs
// everything. It returns the memory of the worker that is never killed, as of each fault.
func (c *chaos) cause(count int) (memory []int64) {
	c.store.Proxy.SetHook(c.hook)
	for deck := c.faults(); c.total() < count; {
		c.dice.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		for _, strike := range deck {
			r, next := roll{pick: c.dice.IntN(1 << 20), share: c.dice.Float64()}, time.Now().Add(faultEvery)
			for struck := false; time.Now().Before(next); time.Sleep(20 * time.Millisecond) {
				c.repair(time.Now())
				if r.hurried = time.Until(next) < faultEvery/5; !struck {
					struck = strike(r)
				}
			}
			memory = append(memory, c.memory())
		}
	}
	c.store.Proxy.SetHook(nil)
	c.repair(time.Now().Add(longestFreeze))
	return memory
}

// breakFor calls damage, unless the target is broken already, and has undo called later.
func (c *chaos) breakFor(target string, length time.Duration, damage, undo func()) bool {
	if _, broken := c.repairs[target]; broken {
		return false
	}
	damage()
	c.repairs[target] = repair{due: time.Now().Add(length), do: undo}
	return true
}

func (c *chaos) repair(upTo time.Time) {
	for target, r := range c.repairs {
		if !r.due.After(upTo) {
			r.do()
			delete(c.repairs, target)
		}
	}
}

func (c *chaos) counted(kind string, strike fault) fault {
	return func(r roll) bool {
		struck := strike(r)
		if struck {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.struck[kind]++
		}
		return struck
	}
}

func (c *chaos) counts() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.struck)
}

func (c *chaos) total() (total int) {
	for _, count := range c.counts() {
		total += count
	}
	return total
}

// aim picks a worker from the given place on: one that is writing, if there is time to wait for that.
func (c *chaos) aim(r roll, first int) (place int, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range len(c.workers) - first {
		if place = first + (r.pick+i)%(len(c.workers)-first); c.writing[place] > 0 || r.hurried {
			return place, true
		}
	}
	return 0, false
}

func (c *chaos) killWorker(r roll) bool {
	i, found := c.aim(r, 1)
	if found {
		c.workers[i].Kill()
		c.dead, c.workers[i] = append(c.dead, c.workers[i]), c.serve(i)
	}
	return found
}

func (c *chaos) freezeWorker(r roll) bool {
	i, found := c.aim(r, 0)
	w := c.workers[i]
	return found && c.breakFor(w.Address, r.of(longestFreeze), func() { w.Signal(syscall.SIGSTOP) }, func() { w.Signal(syscall.SIGCONT) })
}

func (c *chaos) signalChild(argument string, signal syscall.Signal) fault {
	return func(r roll) bool {
		var pids []int
		for _, w := range c.workers {
			pids = append(pids, w.Children(argument)...)
		}
		if len(pids) == 0 {
			return false
		}
		child, _ := os.FindProcess(pids[r.pick%len(pids)]) // It holds the process, so a reused id is safe.
		return c.breakFor(fmt.Sprint(child.Pid), r.of(longestFreeze), func() { _ = child.Signal(signal) }, func() { _ = child.Signal(syscall.SIGCONT) })
	}
}

// killNATS kills one node, and now and then all of them.
func (c *chaos) killNATS(r roll) bool {
	nodes := c.nats.Nodes
	if r.pick%8 != 0 {
		nodes = nodes[r.pick%len(nodes):][:1]
	}
	each := func(do func(*testbed.Node)) func() {
		return func() {
			for _, node := range nodes {
				do(node)
			}
		}
	}
	return c.breakFor("NATS", r.of(2*time.Second), each((*testbed.Node).Kill), each((*testbed.Node).Start))
}

func (c *chaos) freezeNATS(r roll) bool {
	node := c.nats.Nodes[r.pick%len(c.nats.Nodes)]
	return c.breakFor("NATS", r.of(6*time.Second), func() { node.Signal(syscall.SIGSTOP) }, func() { node.Signal(syscall.SIGCONT) })
}

// fillDisk makes the workers' and their plugins' writes to files fail after a few bytes, as on a full disk.
func (c *chaos) fillDisk(r roll) bool {
	limit := func(bytes uint64) func() {
		return func() {
			for _, w := range c.workers {
				// Twice, for a child that has inherited the old limit meanwhile.
				for range 2 {
					for _, pid := range append(w.Children(""), w.PID()) {
						_ = unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil)
					}
				}
			}
		}
	}
	return c.breakFor("disk", time.Second+r.of(2*time.Second), limit(100), limit(unix.RLIM_INFINITY))
}

// A trap breaks the next few requests that it matches, and counts as one fault once it has sprung.
type trap struct {
	kind    string
	fault   testbed.Fault
	matches func(testbed.Step) bool
	left    int
	sprung  bool
}

func (c *chaos) trapped(kind string, f testbed.Fault, matches func(testbed.Step) bool) fault {
	return func(r roll) bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.traps = append(c.traps, &trap{kind: kind, fault: f, matches: matches, left: 1 + r.pick%8})
		return true
	}
}

func (c *chaos) noteWriting(step testbed.Step, change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for place := range c.writing {
		if step.Request.Method != http.MethodGet && strings.Contains(step.Request.UserAgent(), appID(place)) {
			c.writing[place] += change
		}
	}
}

func (c *chaos) hook(step testbed.Step) testbed.Fault {
	c.noteWriting(step, +1)
	time.Sleep(latency)
	c.noteWriting(step, -1)
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.traps, func(t *trap) bool { return t.matches(step) })
	if i < 0 {
		return nil
	}
	t := c.traps[i]
	if !t.sprung {
		t.sprung = true
		c.struck[t.kind]++
	}
	if t.left--; t.left == 0 {
		c.traps = slices.Delete(c.traps, i, i+1)
	}
	return t.fault
}
