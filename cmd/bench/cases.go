package main

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bucketline/bucketline/internal/corpus"
)

// A benchCase is one piece of work, told three ways: as a job, as the peer's
// commands, and as the output that both must give.
type benchCase struct {
	name, about string
	data        dataset
	latency     time.Duration // added to each request
	onDisk      bool          // both sides read and write folders

	job      job
	peer     peer     // nil for none
	scenario scenario // nil to time "bucketline run"

	format format
	want   eventWriter // what each event of the corpus becomes
	target target
}

// A target is what a case should reach. A zero field asks nothing.
type target struct {
	ratio       float64       // the peer's time over ours, at least
	baseline    string        // another case...
	share       float64       // ...and the share of its events a second to reach
	added       time.Duration // ...or what may be added to its time
	heavier     float64       // ...and how much more memory than it may be taken
	wall, cpu   time.Duration
	memory      int64   // summed RSS, at most
	growth      float64 // how much larger than the peer's the output may be
	ledgerBytes float64 // for each known object
}

const megabyte = 1_000_000

const (
	toGzip    = `object-name: {name: events}, preprocessors: [gzip]`
	toParquet = `object-name: {name: events}, preprocessors: [parquet]`

	filterActions = `{filter: {condition: 'level != "debug"'}},
		{remove: {fields: [user_agent, user.email]}},
		{add: {output-fields: {env: prod}}}`
	filterQuery = `SELECT * EXCLUDE (user_agent) REPLACE ({id: "user".id, ip: "user".ip} AS "user"), 'prod' AS env
		FROM ` + readWebLogs + ` WHERE level != 'debug'`
)

func allCases() []benchCase {
	filterJob := job{actions: filterActions, output: toGzip}
	needleJob := job{output: toGzip, actions: fmt.Sprintf(`{filter: {condition: 'service == "%s" && http.status == %d'}}`,
		corpus.NeedleService, corpus.NeedleStatus)}
	whereNeedle := fmt.Sprintf(` WHERE service = '%s' AND http.status = %d`, corpus.NeedleService, corpus.NeedleStatus)
	copyJob := job{input: `payload-mode: binary`, output: `object-name: {name: copies}`}
	filter := benchCase{
		name: "filter", about: "drop 30% of events, remove two fields, add one, write gzip",
		data: webLogs, job: filterJob, want: filtered,
		peer:   duckDB{query: filterQuery, options: gzipJSON},
		target: target{ratio: 6, memory: 256 * megabyte, growth: 0.10},
	}
	return slices.Concat([]benchCase{filter, {
		name: "small", about: "filter on 5,000 objects of 20 events, 20 ms added to each request",
		data: smallObjects, latency: 20 * time.Millisecond, job: filterJob, want: filtered,
		peer:   duckDB{query: filterQuery, options: gzipJSON, threads: 64},
		target: target{ratio: 3},
	}, {
		name: "startup", about: "filter on one small object, from start to exit",
		data: oneSmallObject, job: filterJob, want: filtered,
		target: target{wall: 500 * time.Millisecond},
	}, {
		name: "needle", about: "keep 0.8% of events by two fields, one nested",
		data: webLogs, job: needleJob, want: needles,
		peer:   duckDB{query: `FROM ` + readWebLogs + whereNeedle, options: gzipJSON},
		target: target{ratio: 6},
	}, {
		name: "from-parquet", about: "Parquet written by DuckDB to gzip JSON Lines",
		data: parquetLogs, job: job{output: toGzip}, want: webLog,
		peer:   duckDB{query: `FROM read_parquet($input)`, options: gzipJSON},
		target: target{ratio: 4.5},
	}, {
		name: "needle-parquet", about: "needle on Parquet written by DuckDB",
		data: parquetLogs, job: needleJob, want: needles,
		peer:   duckDB{query: `FROM read_parquet($input)` + whereNeedle, options: gzipJSON},
		target: target{ratio: 2},
	}, {
		name: "csv", about: "gzip CSV to gzip JSON Lines",
		data: csvLogs, job: job{output: toGzip}, want: csvAsJSON,
		peer:   duckDB{query: `FROM ` + readCSV(csvColumns), options: gzipJSON},
		target: target{ratio: 3},
	}, {
		name: "cloudtrail", about: "the Records of CloudTrail files to gzip JSON Lines",
		data: cloudTrail, job: job{input: `events-field: Records`, output: toGzip}, want: cloudTrailRecord,
		peer: duckDB{options: gzipText,
			query: `SELECT unnest(Records) FROM read_json($input, format = 'unstructured', columns = {Records: 'JSON[]'})`},
		target: target{ratio: 3},
	}, {
		name: "huge-records", about: "cloudtrail on one line of 500 MB",
		data: hugeRecords, job: job{input: `events-field: Records`, output: toGzip}, want: cloudTrailRecord,
		target: target{memory: 256 * megabyte},
	}, {
		name: "huge-parquet", about: "from-parquet on one file of 1 GB",
		data: hugeParquet, job: job{output: toGzip}, want: webLogWithBody,
		target: target{memory: 256 * megabyte},
	}, {
		name: "huge-gzip", about: "filter on one gzip object of 2 GB of events",
		data: hugeGzip, job: filterJob, want: filtered,
		target: target{baseline: "filter", share: 0.8, memory: 256 * megabyte},
	}, {
		name: "poll", about: "a listing of a million known keys and ten new ones",
		data: madeUpListing, job: job{output: toGzip}, want: webLog,
		target: target{cpu: 3 * time.Second, memory: 200 * megabyte, ledgerBytes: 25},
	}, {
		name: "to-parquet", about: "gzip JSON Lines to snappy Parquet, the schema inferred",
		data: webLogs, job: job{output: toParquet}, format: parquetFiles, want: webLog,
		peer:   duckDB{query: `FROM ` + readWebLogs, options: `FORMAT parquet, PER_THREAD_OUTPUT`},
		target: target{ratio: 2.5, memory: 512 * megabyte, growth: 0.15},
	}, {
		name: "to-parquet-hourly", about: "to-parquet, partitioned by each event's hour",
		data: webLogs, format: parquetFiles, want: inHourFolders,
		job: job{output: toParquet + `, partition-by: hour, timestamp-field: time`},
		peer: duckDB{options: `FORMAT parquet, PARTITION_BY (year, month, day, hour)`,
			query: `SELECT *, "time"[1:4] AS year, "time"[6:7] AS month, "time"[9:10] AS day, "time"[12:13] AS hour FROM ` + readWebLogs},
		target: target{ratio: 2},
	}, {
		name: "partitions", about: "events spread over 5,000 partitions, under --memory 256MB",
		data: webLogs, want: inShardFolders,
		job: job{
			actions: `{add: {expressions: {shard: 'id % 5000'}}}`,
			output:  `object-name: {name: 'events/part=${shard}'}, preprocessors: [gzip]`,
			flags:   []string{"--memory", "256MB"},
		},
		target: target{memory: 256 * megabyte},
	}, {
		name: "binary", about: "copy objects as they are; s5cmd downloads and then uploads",
		data: plainLogs, format: exactBytes, job: copyJob, peer: s5cmd{},
		target: target{ratio: 1},
	}, {
		name: "binary-small", about: "binary on 2,000 objects of 20 events, 20 ms added to each request",
		data: smallPlainObjects, latency: 20 * time.Millisecond, format: exactBytes, job: copyJob, peer: s5cmd{},
		target: target{ratio: 1},
	}}, shapeCases(filter), wasmCases(), serviceCases(filter), []benchCase{traceCase(filter)}, actionCases())
}

func filtered(b []byte, id int) []byte {
	e := corpus.NewWebLog(seed, id)
	if e.Level == "debug" {
		return b
	}
	e.UserAgent, e.User.Email = "", ""
	return addMembers(e.AppendJSON(b), `"env":"prod"`)
}

func needles(b []byte, id int) []byte {
	if e := corpus.NewWebLog(seed, id); e.IsNeedle() {
		return e.AppendJSON(b)
	}
	return b
}

// The checker reads a name=value folder as one more field of the events in it.
func inHourFolders(b []byte, id int) []byte {
	e := corpus.NewWebLog(seed, id)
	return addMembers(e.AppendJSON(b), e.Time.Format(`"year":"2006","month":"01","day":"02","hour":"15"`))
}

func inShardFolders(b []byte, id int) []byte {
	return addMembers(webLog(b, id), fmt.Sprintf(`"shard":%d,"part":"%[1]d"`, id%5000))
}

// chooseCases returns the cases that match the patterns and those that they are
// compared with, in the table's order.
func chooseCases(patterns string) ([]benchCase, error) {
	cases := allCases()
	chosen := map[string]bool{}
	for pattern := range strings.SplitSeq(patterns, ",") {
		found := false
		for _, c := range cases {
			if match, _ := path.Match(pattern, c.name); match {
				chosen[c.name], chosen[c.target.baseline], found = true, true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no case matches %q; -help lists them", pattern)
		}
	}
	return slices.DeleteFunc(cases, func(c benchCase) bool { return !chosen[c.name] }), nil
}
