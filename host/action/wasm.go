package action

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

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

// An exchange matches a module's output with the events that it was given.
type exchange struct {
	module *wasm.Module
	*workspace
	*holding
}

// ask calls the module with these events. A module that writes a line for each has
// answered them in order. Of any other, only what it leaves unchanged can be traced.
func (x exchange) ask(events []heldEvent) error {
	subject := "events"
	if x.origin != nil {
		subject = x.origin.Key
	}
	input := x.input[events[0].line.start:events[len(events)-1].line.end]
	if err := x.module.Call(x.runner.ctx, subject, input, &x.answer); err != nil {
		return err
	}
	x.lines = x.lines[:0]
	for line := range bytes.Lines(x.answer.Bytes()) {
		// Blank lines beyond those that could be answers would only take memory.
		if line = bytes.TrimSpace(line); len(line) > 0 || len(x.lines) <= len(events) {
			x.lines = append(x.lines, line)
		}
	}
	switch {
	case len(events) == 1:
		x.settle(&events[0], x.lines)
	case len(events) == len(x.lines):
		for i := range events {
			x.settle(&events[i], x.lines[i:i+1])
		}
	case x.check(x.lines) == nil:
		x.trace(events)
	default: // Halving finds the events that are to be rejected.
		if err := x.ask(events[:len(events)/2]); err != nil {
			return err
		}
		return x.ask(events[len(events)/2:])
	}
	return nil
}

// settle goes on with one event's answer. If any of that is bad, none of it counts.
func (x exchange) settle(held *heldEvent, answer [][]byte) {
	x.catchUp(held.follows)
	r, e := x.runner, &x.child
	// Nearly always the answer is one event, and is parsed once.
	if len(answer) == 1 && len(answer[0]) > 0 && e.Parse(answer[0]) == nil && e.Root().Kind() == event.Object {
		x.proceed(held)
		return
	}
	err := x.check(answer)
	switch step := &r.steps[x.step]; {
	case err == nil:
		x.count(1, x.forward(held, answer...))
	case step.OnError == OnErrorKeep:
		step.spare(held.position, err)
		x.resume(held, x.input)
	default:
		r.out.Reject(event.Rejection{Position: held.position, Reason: step.label + ": " + err.Error(), Text: bytes.Clone(held.record.of(x.records))})
	}
}

// trace goes on with sound lines that do not pair up with the events.
func (x exchange) trace(events []heldEvent) {
	// Equal events are matched in order, through a list of the twins of each.
	unchanged, twins := make(map[string]*heldEvent, len(events)), make(map[*heldEvent]*heldEvent)
	for i := range slices.Backward(events) {
		line := string(bytes.TrimSpace(events[i].line.of(x.input)))
		if twin := unchanged[line]; twin != nil {
			twins[&events[i]] = twin
		}
		unchanged[line] = &events[i]
	}
	unknown := events[0]
	unknown.position.Onward = true
	made := 0
	for _, line := range x.lines {
		held := unchanged[string(line)]
		if held == nil {
			held = &unknown
		} else if twin := twins[held]; twin != nil {
			unchanged[string(line)] = twin
		}
		x.catchUp(held.follows)
		made += x.forward(held, line)
	}
	x.count(len(events), made)
}

func (x exchange) count(asked, made int) {
	x.runner.counts.Added += int64(max(made-asked, 0))
	x.runner.counts.Dropped += int64(max(asked-made, 0))
}

// check returns the first reason why lines are not all events.
func (x exchange) check(lines [][]byte) error {
	const longestReason = 500
	for _, line := range lines {
		if reason, rejects := bytes.CutPrefix(line, []byte("!")); rejects {
			return errors.New(string(bytes.ToValidUTF8(bytes.TrimSpace(reason[:min(len(reason), longestReason)]), nil)))
		}
		for x.probe.Load(line); x.probe.More(); {
			if err := x.probe.Next(); err != nil {
				return fmt.Errorf("the module wrote broken JSON: %w", err)
			}
			if kind := x.probe.Root().Kind(); kind != event.Object {
				return fmt.Errorf("the module wrote %s, not an object", kind)
			}
		}
	}
	return nil
}

// forward goes on with each event of lines that have passed check, and counts them.
func (x exchange) forward(held *heldEvent, lines ...[]byte) (made int) {
	for _, line := range lines {
		for x.child.Load(line); x.child.More() && x.child.Next() == nil; made++ {
			x.proceed(held)
		}
	}
	return made
}

// catchUp releases the passing events up to a count.
func (x exchange) catchUp(count int) {
	for ; x.released < count; x.released++ {
		x.resume(&x.passing[x.released], x.aside)
	}
}

// resume goes on with an event as it came to the step.
func (x exchange) resume(held *heldEvent, text []byte) {
	if err := x.child.Parse(held.line.of(text)); err != nil { // Edits can nest it too deeply.
		x.child.Locate(x.origin, held.position)
		x.runner.reject(x.step, &x.child, err)
		return
	}
	x.proceed(held)
}

// proceed takes the event that has just been parsed through the later steps.
func (x exchange) proceed(held *heldEvent) {
	x.child.Locate(x.origin, held.position)
	x.runner.parsedRaw = held.parsedRaw
	x.runner.runFrom(x.step+1, &x.child)
}
