package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/bucketline/bucketline/internal/testbed"
)

// installPeers puts MinIO, DuckDB and s5cmd under prefix, unless they are there.
func installPeers(ctx context.Context, prefix string) error {
	if _, err := os.Stat(filepath.Join(prefix, "bin", "minio")); err == nil {
		return nil
	}
	log.Printf("installing MinIO, DuckDB and s5cmd from conda-forge in %s", prefix)
	cmd := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge",
		"minio-server=2025.01.20.14.49.07", "duckdb-cli=1.5.1", "duckdb-extension-httpfs=1.5.1", "s5cmd=2.3.0")
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	return cmd.Run()
}

// A peer is another tool that does a case's work.
type peer interface {
	name() string
	// commands are run one after the other, and timed together.
	commands(t trial) []command
}

// s5cmd copies through the disk.
type s5cmd struct{}

func (s5cmd) name() string { return "s5cmd" }

func (s5cmd) commands(t trial) []command {
	cp := func(from, to string) command {
		return command{filepath.Join(t.peers, "s5cmd"), "--endpoint-url", t.endpoint, "--log", "error", "cp", from, to}
	}
	return []command{cp("s3://"+t.input+"/*", t.scratch+"/"), cp(t.scratch+"/", "s3://"+t.output+"/")}
}

// duckDB copies a query, in which $input stands for the objects, to the output.
type duckDB struct {
	query, options string
	threads        int // default: two for each core, so that downloads overlap the work
}

const (
	// With its columns declared, DuckDB samples nothing and leaves times as they are written.
	readWebLogs = `read_ndjson($input, columns = {id: 'BIGINT', "time": 'VARCHAR', level: 'VARCHAR', service: 'VARCHAR',
		host: 'VARCHAR', trace_id: 'VARCHAR',
		http: 'STRUCT(method VARCHAR, path VARCHAR, status BIGINT, bytes BIGINT, duration_ms DOUBLE)',
		"user": 'STRUCT(id BIGINT, email VARCHAR, ip VARCHAR)', user_agent: 'VARCHAR', message: 'VARCHAR'})`

	gzipJSON = `FORMAT json, COMPRESSION gzip, PER_THREAD_OUTPUT`
	// gzipText writes one column that is already JSON, without taking it apart.
	gzipText = `FORMAT csv, HEADER false, QUOTE '', ESCAPE '', COMPRESSION gzip, PER_THREAD_OUTPUT`
)

func readCSV(columns []string) string {
	return `read_csv($input, auto_detect = false, header = true, quote = '"', escape = '"',
		columns = {"` + strings.Join(columns, `": 'VARCHAR', "`) + `": 'VARCHAR'})`
}

func (duckDB) name() string { return "DuckDB" }

func (d duckDB) commands(t trial) []command {
	input, output := "s3://"+t.input, "s3://"+t.output+"/events"
	if t.folders != nil {
		input, output = t.folders.input, t.folders.output
	}
	query := strings.ReplaceAll(d.query, "$input", sqlString(input+"/*"))
	sql := fmt.Sprintf("SET threads = %d; SET force_download = true; COPY (%s) TO %s (%s)",
		cmp.Or(d.threads, 2*runtime.NumCPU()), query, sqlString(output), d.options)
	return []command{duckDBCommand(t.peers, duckDBSession(t.endpoint)+sql)}
}

func duckDBCommand(peers, sql string) command {
	// conda-forge's httpfs is not signed by DuckDB.
	return command{filepath.Join(peers, "duckdb"), "-unsigned", "-init", os.DevNull, "-bail", "-c", strings.Join(strings.Fields(sql), " ")}
}

func duckDBSession(endpoint string) string {
	return fmt.Sprintf(`LOAD httpfs; SET s3_endpoint = '%s'; SET s3_use_ssl = false; SET s3_url_style = 'path';
		SET s3_access_key_id = '%s'; SET s3_secret_access_key = '%s';
		SET preserve_insertion_order = false; SET enable_external_file_cache = false; `,
		strings.TrimPrefix(endpoint, "http://"), testbed.AccessKey, testbed.SecretKey)
}

// writeParquet has DuckDB turn the JSON Lines that fill writes into a Parquet file.
func (r *rig) writeParquet(ctx context.Context, path string, fill func(io.Writer) error) error {
	text := path + ".jsonl"
	defer os.Remove(text)
	if err := r.pack(ctx, text, fill); err != nil {
		return err
	}
	// A format that matches nothing keeps times as text.
	sql := fmt.Sprintf(`COPY (FROM read_ndjson(%s, timestampformat = '%%Y')) TO %s`, sqlString(text), sqlString(path))
	return duckDBCommand(r.peers, sql).run(ctx, nil, nil)
}

// digestParquet reads Parquet back through DuckDB, which shares no code with our writer.
func (r *rig) digestParquet(ctx context.Context, bucket testbed.Bucket) (digest, error) {
	sql := duckDBSession(r.server.Endpoint) + fmt.Sprintf(`COPY (
		FROM read_parquet('s3://%s/**', union_by_name = true, hive_types_autocast = false)
	) TO '/dev/stdout' (FORMAT json)`, bucket.Name)
	events, stdout := io.Pipe()
	go func() { stdout.CloseWithError(duckDBCommand(r.peers, sql).run(ctx, stdout, nil)) }()
	d, err := digestEvents(events, "")
	return d, errors.Join(err, events.Close())
}

func sqlString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
