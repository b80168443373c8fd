package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"google.golang.org/grpc"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// A part is a plugin in one role.
type part struct {
	start   func() (grpc.ClientConnInterface, func(), error)
	role    sdk.Role
	schema  []byte
	options []byte
	// sink is zero for a source.
	sink sdk.SinkDescription
}

func (p *part) String() string {
	if p.role == sdk.RoleSource {
		return "the input"
	}
	return "the output"
}

// stores reports whether the part is a sink of named objects.
func (p *part) stores() bool {
	return p != nil && (p.sink.Kind == sdk.KindStaged || p.sink.Kind == sdk.KindObjects)
}

// A cast says who does what. Any of its parts may be nil.
type cast struct {
	// own are the roles of the plugin under test.
	own []*part
	// reader and writer reach one store. Either may be the companion's.
	reader, writer *part
	// service is a sink of streams or events.
	service *part
}

// An instance is a started and configured part.
type instance struct {
	*sdk.Client
	sdk.Configured
	part *part
	conn grpc.ClientConnInterface
}

// A trial is one run of one check.
type trial struct {
	Suite
	cast   cast
	ctx    context.Context
	prefix string
	// source and sink are the cast's reader and writer, and service its service.
	source, sink, service *instance

	mu     sync.Mutex
	stops  []func()
	writes []*write
}

// audition finds out what the plugin and its companion can do, and that they take their options.
func (t *trial) audition() (c cast, can abilities, err error) {
	description, source, sink, err := t.partsOf(t.Plugin)
	if err != nil {
		return c, can, err
	}
	c.own = slices.DeleteFunc([]*part{source, sink}, func(p *part) bool { return p == nil })
	if len(c.own) == 0 {
		return c, can, errors.New("the plugin has no input, so there is nothing to check without writing")
	}
	if c.reader = source; sink.stores() {
		c.writer = sink
	} else {
		c.service = sink
	}
	if t.Companion != nil {
		_, source, sink, err := t.partsOf(*t.Companion)
		switch {
		case err != nil:
			return c, can, during("the companion", err)
		case c.reader == nil && c.writer != nil && source != nil:
			c.reader = source
		case c.writer == nil && c.reader != nil && sink.stores():
			c.writer = sink
		default:
			return c, can, errors.New("the companion adds nothing: it must write the objects that an input reads, or read those that an output writes")
		}
	}
	t.cast = c
	return c, t.abilitiesOf(description), t.openStore()
}

func (t *trial) partsOf(plugin Plugin) (d sdk.Description, source, sink *part, err error) {
	conn, err := t.connect(plugin.Start)
	if err != nil {
		return d, nil, nil, err
	}
	if d, err = sdk.NewClient(conn).Describe(t.ctx); err != nil {
		return d, nil, nil, err
	}
	if err := d.Check(); err != nil {
		return d, nil, nil, fmt.Errorf("the plugin cannot be used: %w", err)
	}
	if d.Source != nil {
		source = &part{start: plugin.Start, role: sdk.RoleSource, schema: d.Source.Schema, options: plugin.Input}
	}
	if d.Sink != nil && !t.ReadOnly {
		sink = &part{start: plugin.Start, role: sdk.RoleSink, schema: d.Sink.Schema, options: plugin.Output, sink: *d.Sink}
	}
	return d, source, sink, nil
}

func (t *trial) connect(start func() (grpc.ClientConnInterface, func(), error)) (grpc.ClientConnInterface, error) {
	conn, stop, err := start()
	if err == nil {
		t.stops = append(t.stops, stop)
	}
	return conn, err
}

// open starts a part and gives it its options as the host would. A nil part gives a nil instance.
func (t *trial) open(p *part) (*instance, error) {
	if p == nil {
		return nil, nil
	}
	options := p.options
	if len(options) == 0 {
		options = []byte("{}")
	}
	options, err := option.Conform(p.schema, options, nil)
	if err != nil {
		return nil, fmt.Errorf("the options of %s: %w", p, err)
	}
	conn, err := t.connect(p.start)
	if err != nil {
		return nil, err
	}
	i := &instance{Client: sdk.NewClient(conn), part: p, conn: conn}
	i.Configured, err = i.Configure(t.ctx, p.role, options)
	return i, during("configuring "+p.String(), err)
}

func (t *trial) openStore() (err error) {
	if t.source, err = t.open(t.cast.reader); err != nil {
		return err
	}
	if t.sink, err = t.open(t.cast.writer); err != nil {
		return err
	}
	t.service, err = t.open(t.cast.service)
	return err
}

func (t *trial) stopAll() {
	for _, stop := range t.stops {
		stop()
	}
}

// cleanUp has a process of its own, since the check may have left the first dead or stuck.
func (t *trial) cleanUp() error {
	if len(t.writes) == 0 {
		return nil
	}
	sink, err := t.open(t.cast.writer)
	if err != nil {
		return err
	}
	var errs []error
	var keys []string
	for _, w := range t.writes {
		if keys = append(keys, w.Key); !w.delivered && sink.part.sink.Kind == sdk.KindStaged {
			errs = append(errs, sink.Discard(t.ctx, w.Target, w.receipt))
		}
	}
	if sink.part.sink.Deletes {
		const mostKeys = 1000
		for some := range slices.Chunk(keys, mostKeys) {
			errs = append(errs, sink.Delete(t.ctx, some))
		}
	}
	return errors.Join(errs...)
}
