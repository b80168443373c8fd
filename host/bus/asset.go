package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// ensure opens what JetStream keeps under a name, and creates it on first use. What
// exists is left as it is, so that an operator's changes to it stay.
func ensure[T any](ctx context.Context, name string, missing error, open, create func(context.Context) (T, error)) (asset T, err error) {
	err = Persist(ctx, func(ctx context.Context) (err error) {
		if asset, err = open(ctx); !errors.Is(err, missing) {
			return err
		}
		if asset, err = create(ctx); err == nil {
			return nil
		}
		if theirs, openErr := open(ctx); openErr == nil { // another worker came first
			asset, err = theirs, nil
		}
		return err
	})
	if err != nil {
		return asset, fmt.Errorf("cannot open %s in NATS's JetStream: %w", name, err)
	}
	return asset, nil
}

// Stream opens a stream, and creates it on first use.
func (b *Bus) Stream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	config.Replicas = b.replicas
	return ensure(ctx, config.Name, jetstream.ErrStreamNotFound,
		func(ctx context.Context) (jetstream.Stream, error) { return b.JetStream.Stream(ctx, config.Name) },
		func(ctx context.Context) (jetstream.Stream, error) { return b.JetStream.CreateStream(ctx, config) })
}

// Consumer opens a durable consumer, and creates it on first use.
func (b *Bus) Consumer(ctx context.Context, stream string, config jetstream.ConsumerConfig) (jetstream.Consumer, error) {
	return ensure(ctx, stream+"."+config.Durable, jetstream.ErrConsumerNotFound,
		func(ctx context.Context) (jetstream.Consumer, error) {
			return b.JetStream.Consumer(ctx, stream, config.Durable)
		},
		func(ctx context.Context) (jetstream.Consumer, error) {
			return b.JetStream.CreateConsumer(ctx, stream, config)
		})
}

// KeyValue opens a KV bucket as any client sees it, and creates it on first use.
func (b *Bus) KeyValue(ctx context.Context, config jetstream.KeyValueConfig) (jetstream.KeyValue, error) {
	config.Replicas = b.replicas
	return ensure(ctx, config.Bucket, jetstream.ErrBucketNotFound,
		func(ctx context.Context) (jetstream.KeyValue, error) { return b.JetStream.KeyValue(ctx, config.Bucket) },
		func(ctx context.Context) (jetstream.KeyValue, error) { return b.JetStream.CreateKeyValue(ctx, config) })
}

// ObjectStore opens an object store, and creates it on first use.
func (b *Bus) ObjectStore(ctx context.Context, config jetstream.ObjectStoreConfig) (jetstream.ObjectStore, error) {
	config.Replicas = b.replicas
	return ensure(ctx, config.Bucket, jetstream.ErrBucketNotFound,
		func(ctx context.Context) (jetstream.ObjectStore, error) {
			return b.JetStream.ObjectStore(ctx, config.Bucket)
		},
		func(ctx context.Context) (jetstream.ObjectStore, error) {
			return b.JetStream.CreateObjectStore(ctx, config)
		})
}

// Subjects counts a stream's messages on the subjects prefix + pattern, by what follows the prefix.
func (b *Bus) Subjects(ctx context.Context, stream, prefix, pattern string) (map[string]uint64, error) {
	counts := map[string]uint64{}
	return counts, Persist(ctx, func(ctx context.Context) error {
		// A handle of its own, since Info writes to the one that it is called on.
		handle, err := b.JetStream.Stream(ctx, stream)
		if err != nil {
			return err
		}
		info, err := handle.Info(ctx, jetstream.WithSubjectFilter(prefix+pattern))
		if err != nil {
			return err
		}
		for subject, count := range info.State.Subjects {
			counts[strings.TrimPrefix(subject, prefix)] = count
		}
		return nil
	})
}
