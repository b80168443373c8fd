package plugin

import (
	"log/slog"

	"github.com/bucketline/bucketline/host/spawn"
)

// A line is cut to shownLine only after its secrets are out, so that none is cut in two.
const shownLine = 4 << 10

// An output passes what a plugin prints to the host's log.
type output struct {
	log       func() *slog.Logger
	redact    func(string) string
	lastWords spawn.LastWords
}

func (o *output) print(line string) {
	line = o.redact(line)
	line = line[:min(len(line), shownLine)]
	o.log().Info(line)
	o.lastWords.Hear(line)
}
