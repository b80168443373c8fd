package batch

import (
	"bytes"
	"context"
	"slices"
)

// A sender carries batches to an events sink, one at a time.
type sender struct {
	ctx         context.Context
	destination Destination
	messages    []Message
	// data backs the messages. When it grows, earlier ones keep the old array.
	data []byte
	// values are those of address, which is the last that was seen.
	address address
	values  []string
}

func (s *sender) add(_ *batch, events span) error {
	if !bytes.Equal(s.address, events.address()) {
		s.address, s.values = append(s.address[:0], events.address()...), events.address().values()
	}
	for i := events.first; i < events.end; i++ {
		start := len(s.data)
		s.data = append(s.data, events.event(i)...)
		s.messages = append(s.messages, Message{
			Data:     slices.Clip(s.data[start:]),
			Values:   s.values,
			Origin:   events.run.origin,
			Position: events.routed.positions[i],
		})
	}
	return nil
}

func (s *sender) finish(*batch) error {
	err := s.destination.Send(s.ctx, s.messages)
	s.messages, s.data = s.messages[:0], s.data[:0]
	return err
}

func (s *sender) close() { s.messages, s.data = nil, nil }

// A deleter carries batches of keys to delete.
type deleter struct {
	ctx         context.Context
	destination Destination
	keys        []string
}

func (d *deleter) add(_ *batch, events span) error {
	d.keys = append(d.keys, string(events.address().draftKey()))
	return nil
}

func (d *deleter) finish(*batch) error {
	keys := d.keys
	d.keys = nil
	slices.Sort(keys)
	return d.destination.Delete(d.ctx, slices.Compact(keys))
}

func (d *deleter) close() { d.keys = nil }
