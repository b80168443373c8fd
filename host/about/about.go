// Package about carries log fields in a context, so that a line written deep in a
// task names its run and its object.
package about

import (
	"context"
	"log/slog"
	"slices"
)

type key struct{}

// With adds a field, such as "run" or "object".
func With(ctx context.Context, name, value string) context.Context {
	return context.WithValue(ctx, key{}, append(slices.Clip(fields(ctx)), slog.String(name, value)))
}

// Warn logs a warning with the context's fields.
func Warn(ctx context.Context, log *slog.Logger, message string) {
	log.LogAttrs(ctx, slog.LevelWarn, message, fields(ctx)...)
}

func fields(ctx context.Context) []slog.Attr {
	attrs, _ := ctx.Value(key{}).([]slog.Attr)
	return attrs
}
