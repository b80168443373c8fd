package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/hex"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bucketline/bucketline/internal/corpus"
)

const seed = 1

// An eventWriter appends the text that stands for the event with that id.
type eventWriter func(b []byte, id int) []byte

// A dataset is a corpus of equal objects. Its events have the ids from 0 up.
type dataset struct {
	name            string
	objects, events int // events in each object
	event           eventWriter
	layout          layout
	// ending chooses the packing: gzip for ".gz", DuckDB's for ".parquet", else none.
	ending string
	// known is for a listing that is made up: the keys beside the objects, read before.
	known int
}

// A layout is the text around and between an object's events.
type layout struct{ head, between, tail string }

var (
	lines   = layout{"", "\n", "\n"}
	table   = layout{strings.Join(csvColumns, ",") + "\n", "", ""}
	records = layout{`{"Records":[`, ",", "]}"}
)

var (
	webLogs           = dataset{name: "web-logs", objects: 32, events: 40_000, event: webLog, layout: lines, ending: ".jsonl.gz"}
	plainLogs         = dataset{name: "plain-logs", objects: 32, events: 40_000, event: webLog, layout: lines, ending: ".jsonl"}
	parquetLogs       = dataset{name: "parquet-logs", objects: 32, events: 40_000, event: webLog, layout: lines, ending: ".parquet"}
	csvLogs           = dataset{name: "csv-logs", objects: 32, events: 40_000, event: csvRow, layout: table, ending: ".csv.gz"}
	smallObjects      = dataset{name: "small-objects", objects: 5000, events: 20, event: webLog, layout: lines, ending: ".jsonl.gz"}
	smallPlainObjects = dataset{name: "small-plain-objects", objects: 2000, events: 20, event: webLog, layout: lines, ending: ".jsonl"}
	oneSmallObject    = dataset{name: "one-object", objects: 1, events: 20, event: webLog, layout: lines, ending: ".jsonl.gz"}
	orders            = dataset{name: "orders", objects: 16, events: 20_000, event: orderEvent, layout: lines, ending: ".jsonl.gz"}
	cloudTrail        = dataset{name: "cloudtrail", objects: 100, events: 4000, event: cloudTrailRecord, layout: records, ending: ".json.gz"}
	hugeRecords       = dataset{name: "huge-records", objects: 1, events: 550_000, event: cloudTrailRecord, layout: records, ending: ".json.gz"}
	hugeGzip          = dataset{name: "huge-gzip", objects: 1, events: 4_750_000, event: webLog, layout: lines, ending: ".jsonl.gz"}
	hugeParquet       = dataset{name: "huge-parquet", objects: 1, events: 2_100_000, event: webLogWithBody, layout: lines, ending: ".parquet"}
	madeUpListing     = dataset{name: "listing", objects: 10, events: 1, known: 1_000_000}
)

// scaled multiplies the dataset's largest dimension, so that it keeps its character.
func (d dataset) scaled(factor float64) dataset {
	largest := &d.events
	if d.known > 0 {
		largest = &d.known
	} else if d.objects > d.events {
		largest = &d.objects
	}
	*largest = max(1, int(float64(*largest)*factor))
	return d
}

func (d dataset) totalEvents() int { return d.objects * d.events }

// writeObject writes an object's text, before its packing.
func (d dataset) writeObject(w io.Writer, object int) error {
	out := bufio.NewWriterSize(w, 1<<18) // keeps the first error for Flush
	before := d.layout.head
	for id := object * d.events; id < (object+1)*d.events; id++ {
		_, _ = out.Write(d.event(append(out.AvailableBuffer(), before...), id))
		before = d.layout.between
	}
	_, _ = out.WriteString(d.layout.tail)
	return out.Flush()
}

func webLog(b []byte, id int) []byte { return corpus.NewWebLog(seed, id).AppendJSON(b) }

func cloudTrailRecord(b []byte, id int) []byte { return corpus.AppendCloudTrail(b, seed, id) }

func orderEvent(b []byte, id int) []byte { return append(b, newOrder(id).String()...) }

// webLogWithBody adds text that snappy cannot shrink, which makes row groups large.
func webLogWithBody(b []byte, id int) []byte {
	var body [200]byte
	random := rand.NewPCG(seed, uint64(id))
	for i := range body {
		body[i] = byte(random.Uint64())
	}
	return addMembers(webLog(b, id), `"body":"`+hex.EncodeToString(body[:])+`"`)
}

// addMembers puts members at the end of the JSON object that ends b.
func addMembers(b []byte, members string) []byte {
	b[len(b)-1] = ','
	return append(append(b, members...), '}')
}

var csvColumns = []string{
	"id", "time", "level", "service", "host", "trace_id", "method", "path", "status", "bytes", "email", "ip", "user_agent", "message",
}

func csvValues(id int) []string {
	e := corpus.NewWebLog(seed, id)
	return []string{
		strconv.Itoa(e.ID), e.Time.Format(corpus.TimeLayout), e.Level, e.Service, e.Host, e.TraceID, e.HTTP.Method, e.HTTP.Path,
		strconv.Itoa(e.HTTP.Status), strconv.Itoa(e.HTTP.Bytes), e.User.Email, e.User.IP, e.UserAgent, e.Message,
	}
}

func csvRow(b []byte, id int) []byte {
	row := bytes.NewBuffer(b)
	_ = csv.NewWriter(row).WriteAll([][]string{csvValues(id)}) // a bytes.Buffer cannot fail
	return row.Bytes()
}

func csvAsJSON(b []byte, id int) []byte {
	before := byte('{')
	for i, value := range csvValues(id) {
		b, _ = jsontext.AppendQuote(append(b, before), csvColumns[i]) // fails only on invalid UTF-8
		b, _ = jsontext.AppendQuote(append(b, ':'), value)
		before = ','
	}
	return append(b, '}')
}
