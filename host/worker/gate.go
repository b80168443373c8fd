package worker

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// A gate limits one job's downloads. One task at a time starts its own, so that tasks
// end one after another, and one downloads while the other commits. Side by side
// they would end together, and leave the connections idle.
type gate struct{ places, turn *semaphore.Weighted }

func newGate(concurrency int) *gate {
	return &gate{places: semaphore.NewWeighted(int64(concurrency)), turn: semaphore.NewWeighted(1)}
}

// leave gives a place back.
func (g *gate) leave() { g.places.Release(1) }

// A caller is one task at a gate.
type caller struct {
	gate    *gate
	hasTurn bool
}

// enter waits for a place, and keeps the turn.
func (c *caller) enter(ctx context.Context) error {
	if !c.hasTurn {
		if err := c.gate.turn.Acquire(ctx, 1); err != nil {
			return err
		}
		c.hasTurn = true
	}
	return c.gate.places.Acquire(ctx, 1)
}

// standAside comes before any other wait.
func (c *caller) standAside() {
	if c.hasTurn {
		c.gate.turn.Release(1)
		c.hasTurn = false
	}
}
