package action

import "github.com/bucketline/bucketline/host/event"

// Filter drops events.
type Filter struct {
	Condition event.Condition `json:"condition" required:"true" doc:"Keep the event when this is true, and drop it otherwise."`
	Handling
}

func (f *Filter) compile() (action, error) { return f, nil }

func (f *Filter) apply(e *event.Event, _ *workspace) error {
	keep, err := f.Condition.Match(e)
	if err == nil && !keep {
		return errDropped
	}
	return err
}
