package action

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/wasm"
)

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
