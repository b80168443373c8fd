package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/bucketline/bucketline/internal/corpus"
)

// A shape is a kind of event that the filter job is also timed on: a web log with more members.
type shape struct {
	name, about string
	events      int    // in each of 32 objects
	columns     string // DuckDB's, for the members
	members     func(*rand.Rand) string
}

const (
	wideFields = 200
	deepLevels = 30
)

var shapes = []shape{
	{"wide", "200 more fields", 1600, wideColumns(), wideMembers},
	{"deep", "objects and arrays nested 60 deep", 4000, `context: 'JSON'`, deepMembers},
	{"large", "1 MB of text", 6, `body: 'VARCHAR'`, func(r *rand.Rand) string { return prose(r, megabyte, " ") }},
	{"escapes", "600 bytes of text full of escapes", 6000, `body: 'VARCHAR'`,
		func(r *rand.Rand) string {
			return prose(r, 600, `\n\t`, `\"`, `\\`, `\u00e9`, `\/`, `\ud83c\udf89`, `\r\n`)
		}},
}

// shapeCases are the filter job on other events, in other packings, and with folders for buckets.
func shapeCases(filter benchCase) []benchCase {
	vary := func(name, about string, change func(*benchCase)) benchCase {
		c := filter
		c.name, c.about, c.target = "filter-"+name, "filter "+about, target{ratio: 2, memory: filter.target.memory}
		change(&c)
		return c
	}
	cases := []benchCase{
		vary("file", "from one folder to another", func(c *benchCase) { c.onDisk = true }),
		vary("small-files", "on a folder of 5,000 files of 20 events", func(c *benchCase) { c.onDisk, c.data = true, smallObjects }),
		vary("plugin", "between folders, through a third-party plugin", func(c *benchCase) {
			c.onDisk, c.job.thirdParty, c.peer = true, true, nil
			c.target = target{baseline: "filter-file", share: 0.9, memory: c.target.memory}
		}),
		vary("plain", "with no compression on either side", func(c *benchCase) {
			c.data, c.job.output, c.format = plainLogs, `object-name: {name: events}`, plainLines
			c.peer = duckDB{query: filterQuery, options: `FORMAT json, PER_THREAD_OUTPUT`}
		}),
		vary("zstd", "writing zstd", func(c *benchCase) {
			c.job.output, c.format = `object-name: {name: events}, preprocessors: [zstd]`, zstdLines
			c.peer = duckDB{query: filterQuery, options: `FORMAT json, COMPRESSION zstd, PER_THREAD_OUTPUT`}
		}),
		vary("tiny", "on events of 50 bytes", func(c *benchCase) {
			c.data.name, c.data.events = "tiny-events", 100_000
			c.data.event, c.want = tinyEvent, filteredTinyEvent
			c.peer = duckDB{options: gzipJSON, query: `SELECT id, level, 'prod' AS env
				FROM read_ndjson($input, columns = {id: 'BIGINT', level: 'VARCHAR'}) WHERE level != 'debug'`}
		}),
	}
	for _, s := range shapes {
		cases = append(cases, vary(s.name, "on events with "+s.about, func(c *benchCase) {
			c.data.name, c.data.events = s.name+"-events", s.events
			c.data.event, c.want = s.extend(webLog), s.extend(filtered)
			c.peer = duckDB{options: gzipJSON, query: strings.Replace(filterQuery, "columns = {", "columns = {"+s.columns+", ", 1)}
		}))
	}
	return cases
}

// extend adds the shape's members to each event that write gives.
func (s shape) extend(write eventWriter) eventWriter {
	return func(b []byte, id int) []byte {
		if with := write(b, id); len(with) > len(b) {
			return addMembers(with, s.members(rand.New(rand.NewPCG(seed, uint64(id)))))
		}
		return b
	}
}

func tinyEvent(b []byte, id int) []byte {
	return fmt.Appendf(b, `{"id":%d,"level":%q,"user_agent":"curl"}`, id, tinyLevel(id))
}

func filteredTinyEvent(b []byte, id int) []byte {
	if level := tinyLevel(id); level != "debug" {
		return fmt.Appendf(b, `{"id":%d,"level":%q,"env":"prod"}`, id, level)
	}
	return b
}

func tinyLevel(id int) string { return corpus.NewWebLog(seed, id).Level }

var words = strings.Fields(`order payment customer request session upstream cache token retry queue worker shard
	region timeout accepted refused pending shipped invoice basket coupon address carrier parcel the of for with after`)

func word(r *rand.Rand) string { return words[r.IntN(len(words))] }

// prose is a member with about size bytes of words and numbers, and one of gaps after each.
func prose(r *rand.Rand, size int, gaps ...string) string {
	text := []byte(`"body":"`)
	for len(text) < size {
		if r.IntN(8) == 0 {
			text = strconv.AppendInt(text, r.Int64N(100_000), 10)
		} else {
			text = append(text, word(r)...)
		}
		text = append(text, gaps[r.IntN(len(gaps))]...)
	}
	return string(text) + `"`
}

// wideMembers are counts and words in turn.
func wideMembers(r *rand.Rand) string {
	var pairs []string
	for i := range wideFields / 2 {
		pairs = append(pairs, fmt.Sprintf(`"count_%d":%d,"state_%[1]d":"%[3]s"`, i, r.IntN(1000), word(r)))
	}
	return strings.Join(pairs, ",")
}

func wideColumns() string {
	var pairs []string
	for i := range wideFields / 2 {
		pairs = append(pairs, fmt.Sprintf(`count_%d: 'BIGINT', state_%[1]d: 'VARCHAR'`, i))
	}
	return strings.Join(pairs, ", ")
}

func deepMembers(r *rand.Rand) string {
	text := []byte(`"context":`)
	for range deepLevels {
		text = fmt.Appendf(text, `{"span":"%s","ms":%d,"calls":[`, word(r), r.IntN(1000))
	}
	return string(text) + strings.Repeat("]}", deepLevels)
}
