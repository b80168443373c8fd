package action

import (
	"bytes"
	"fmt"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/wasm"
)

// WASM gives events to a module as JSON Lines, and goes on with those that it writes.
type WASM struct {
	wasm.Options
	Common
}

// maxHeld is how much text may wait for a module. Only expand gets a batch that far.
const maxHeld = 4 * event.BatchSize

// A moduleAction works on many events at once. It holds them until their batch ends.
type moduleAction struct{ module *wasm.Module }

func (w *WASM) compile() (action, error) {
	module, err := wasm.Load(w.Options, wasm.Action)
	return moduleAction{module}, err
}

// Modules lists the actions' modules.
func (c *Chain) Modules() (modules []*wasm.Module) {
	for _, s := range c.steps {
		if m, ok := s.action.(moduleAction); ok {
			modules = append(modules, m.module)
		}
	}
	return modules
}

// A holding is the events that wait at one step for its module.
type holding struct {
	origin *event.Origin
	// asked are for the module, with their lines in input. Those that the step's
	// condition passes over wait too, to keep their order.
	asked, passing []heldEvent
	input, aside   []byte
	// records holds each asked event as it was read, for its rejection.
	records []byte
	// released counts the passing events that have gone on.
	released int

	answer bytes.Buffer
	lines  [][]byte
	probe  event.Event
}

type heldEvent struct {
	line, record span
	position     event.Position
	parsedRaw    bool
	// follows counts the passing events that came before this one.
	follows int
}

type span struct{ start, end int }

func (s span) of(text []byte) []byte { return text[s.start:s.end] }

func (m moduleAction) apply(e *event.Event, w *workspace) error {
	h := w.hold(e)
	held := heldEvent{position: e.Position(), parsedRaw: w.runner.parsedRaw, follows: len(h.passing)}
	held.line.start, held.record.start = len(h.input), len(h.records)
	h.input, h.records = append(e.AppendJSON(h.input), '\n'), append(h.records, e.Record()...)
	held.line.end, held.record.end = len(h.input), len(h.records)
	h.asked = append(h.asked, held)
	return m.held(w)
}

// pass takes an event that the module is not to see.
func (m moduleAction) pass(e *event.Event, w *workspace) error {
	h := w.hold(e)
	if len(h.asked) == 0 {
		return nil
	}
	start := len(h.aside)
	h.aside = e.AppendJSON(h.aside)
	h.passing = append(h.passing, heldEvent{line: span{start, len(h.aside)}, position: e.Position(), parsedRaw: w.runner.parsedRaw})
	return m.held(w)
}

func (w *workspace) hold(e *event.Event) *holding {
	if w.holding == nil {
		w.holding = new(holding)
	}
	w.holding.origin = e.Origin()
	return w.holding
}

func (m moduleAction) held(w *workspace) error {
	if h := w.holding; len(h.input)+len(h.aside)+len(h.records) > 2*maxHeld {
		m.release(w)
	}
	return errReplaced
}

// releaseAll empties the holdings, the earliest first, since it may fill the later ones.
func (r *Runner) releaseAll() {
	for i := range r.steps {
		if m, ok := r.steps[i].action.(moduleAction); ok && r.workspaces[i].holding != nil {
			m.release(&r.workspaces[i])
		}
	}
}

// release takes the held events through the module and the steps after it.
func (m moduleAction) release(w *workspace) {
	r, h := w.runner, w.holding
	x := exchange{module: m.module, workspace: w, holding: h}
	if len(h.asked) > 0 && r.failure == nil {
		if err := x.ask(h.asked); err != nil {
			r.failure = fmt.Errorf("%s: %w", r.steps[w.step].label, err)
		} else {
			x.catchUp(len(h.passing))
		}
	}
	h.asked, h.passing, h.released = h.asked[:0], h.passing[:0], 0
	h.input, h.aside, h.records = h.input[:0], h.aside[:0], h.records[:0]
	if cap(h.input)+cap(h.aside)+h.answer.Cap() > 8*maxHeld {
		w.holding = nil
	}
}
