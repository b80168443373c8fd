package action

import "github.com/bucketline/bucketline/host/event"

// A Watcher follows events through a chain. It can tell them apart by the Tag of their positions.
type Watcher interface {
	// Reached hears of an event that has come through so many actions, from 0 on.
	Reached(actions int, e *event.Event)
	// Spared hears that the next action leaves an event as it is: because of its
	// condition when err is nil, and else because of on-error: keep.
	Spared(at event.Position, err error)
}

// Watched returns the chain with a lookout before and after each action, so
// that the chain itself pays nothing for being open to a trace.
func (c *Chain) Watched(watcher Watcher) *Chain {
	watched := &Chain{steps: []step{{action: lookout{watcher, 0}}}}
	for i, s := range c.steps {
		s.watcher = watcher
		watched.steps = append(watched.steps, s, step{action: lookout{watcher, i + 1}})
	}
	return watched
}

type lookout struct {
	watcher Watcher
	actions int
}

func (l lookout) apply(e *event.Event, _ *workspace) error {
	l.watcher.Reached(l.actions, e)
	return nil
}

func (s *step) spare(at event.Position, err error) {
	if s.watcher != nil {
		s.watcher.Spared(at, err)
	}
}

// An Outline is what a person needs to know of one action.
type Outline struct {
	Kind, Description string
	// Label opens its reasons for rejection.
	Label string
	// Condition is a filter's own, or the one under which any other action applies.
	Condition event.Condition
	// Drops is why an event that goes in does not come out.
	Drops string
}

// Outlines describes the actions, in order.
func (c *Chain) Outlines() []Outline {
	outlines := make([]Outline, len(c.steps))
	for i, s := range c.steps {
		outline := Outline{Kind: s.kind, Label: s.label, Description: s.Description, Condition: s.Condition, Drops: "the action gave no event for it"}
		switch a := s.action.(type) {
		case *Filter:
			outline.Condition, outline.Drops = a.Condition, "`"+a.Condition.String()+"` is false"
		case *Expand:
			outline.Drops = a.InputField.String() + " is empty"
		case moduleAction:
			outline.Drops = "the module wrote no event for it"
		}
		outlines[i] = outline
	}
	return outlines
}
