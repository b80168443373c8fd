package suite

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// The location is part of every fingerprint, so one that changes has everything delivered again.
func checkLocation(t *trial) error {
	for _, p := range t.cast.own {
		first, firstErr := t.open(p)
		second, secondErr := t.open(p)
		switch err := cmp.Or(firstErr, secondErr); {
		case err != nil:
			return err
		case !strings.Contains(first.Location.URL, "://"):
			return fmt.Errorf("the location of %s is %q; it must be a URL, such as NAME://STORE/", p, first.Location.URL)
		case first.Location != second.Location:
			return fmt.Errorf("two processes with the same options give different locations: %+v and %+v", first.Location, second.Location)
		}
	}
	return nil
}

// A wrong store or credential must stop the run, and not be retried or held against an object.
func checkBadConfiguration(t *trial) error {
	if len(t.Misconfigured) == 0 {
		return Skip("needs options that are misconfigured, such as for a store that does not exist")
	}
	for _, p := range t.cast.own {
		wrong := *p
		wrong.options = t.Misconfigured
		if _, err := option.Conform(wrong.schema, wrong.options, nil); err != nil {
			return fmt.Errorf("the misconfigured options must still fit the schema of %s: %w", p, err)
		}
		i, err := t.open(&wrong)
		if _, refused := errors.AsType[*option.Error](err); refused {
			continue
		}
		if err == nil {
			err = t.use(i)
		}
		if err := wantClass(err, sdk.ErrConfig, "using "+p.String()+" with the misconfigured options"); err != nil {
			return err
		}
	}
	return nil
}

// use makes the simplest call that reaches the instance's store or service.
func (t *trial) use(i *instance) error {
	switch {
	case i.part.role == sdk.RoleSource:
		return i.List(t.ctx, sdk.Query{Prefix: t.prefix}, func([]sdk.Object) error { return nil })
	case i.part.stores():
		target := sdk.Target{Key: t.prefix + "misconfigured", WriteID: newID(), Values: valuesFor(i)}
		receipt, err := i.Stage(t.ctx, target, strings.NewReader("x"))
		if err == nil && i.part.sink.Kind == sdk.KindStaged {
			_ = i.Discard(t.ctx, target, receipt) // the check fails either way
		}
		return err
	}
	return send(t.ctx, i, newEvents(1))
}
