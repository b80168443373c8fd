package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestApacheFiles reads the data files of github.com/apache/parquet-testing.
func TestApacheFiles(t *testing.T) {
	folder := os.Getenv("BUCKETLINE_PARQUET_TESTING")
	if folder == "" || os.Getenv("BUCKETLINE_DUCKDB") == "" {
		t.Skip("set BUCKETLINE_PARQUET_TESTING and BUCKETLINE_DUCKDB")
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*.parquet*"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no Parquet files in %s", folder)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if strings.HasSuffix(path, ".encrypted") {
				expectRefusal(t, readFile(t, path), "unsupported feature: encryption")
			} else {
				checkApacheFile(t, rowsOf(t, path), path)
			}
		})
	}
}

// checkApacheFile has a case for each file that DuckDB refuses or misreads.
func checkApacheFile(t *testing.T, got lines, path string) {
	stem := strings.TrimSuffix(path, ".parquet")
	expect := func(count, index int, row string) {
		if len(got) != count || got[index] != row {
			t.Fatalf("got %d rows: %.1000q", len(got), got)
		}
	}
	switch filepath.Base(stem) {
	case "hadoop_lz4_compressed", "non_hadoop_lz4_compressed":
		compareWithDuckDB(t, got, filepath.Join(filepath.Dir(path), "lz4_raw_compressed.parquet"))
	case "hadoop_lz4_compressed_larger":
		expect(10_000, 9999, `{"a":"85440778-460a-41ac-aa2e-ac3ee41696bf"}`)
	case "int96_from_spark":
		expect(6, 0, `{"a":"2024-01-01T20:34:56.123456Z"}`)
		expect(6, 2, `{"a":"9999-12-31T03:00:00Z"}`)
		expect(6, 5, `{"a":"290000-12-30T23:00:00Z"}`)
	case "map_no_value":
		expect(3, 0, `{"my_map":{"1":null,"2":null,"3":null},"my_map_no_v":{"1":null,"2":null,"3":null},"my_list":[1,2,3]}`)
	case "byte_stream_split_extended.gzip": // has each column twice
		for _, row := range got {
			columns := parse(t, row).(map[string]any)
			for name, value := range columns {
				if twin := strings.Replace(name, "_byte_stream_split", "_plain", 1); value != columns[twin] || len(got) != 200 {
					t.Fatalf("%s and %s differ in %s, of %d rows", name, twin, row, len(got))
				}
			}
		}
	default:
		if _, err := os.Stat(stem + "_expect.csv"); err == nil {
			compareWithCSV(t, got, stem+"_expect.csv")
		} else {
			compareWithDuckDB(t, got, path)
		}
	}
}

func TestFilesThatDuckDBWrites(t *testing.T) {
	const rows = `select i, i::utinyint ut, (i * 1e15)::ubigint ub, i / 7 d, (i / 7)::float f, (i * 1.25)::decimal(38, 10) big,
		md5(i::text) s, md5(i::text)::uuid id, date '2020-01-01' + i::int as day, to_timestamp(i * 1e6) as at, time '01:02:03.5' as t,
		if(i % 3 = 0, null, [i, null]) l, map {i: {'a': [[i]]}} m, json_object('k', i) j,
		(case i % 3 when 0 then json_object('a', i, 'b', ['x']) when 1 then json_object('a', 'text', 'c', 1.5) else '[1]' end)::json::variant v
		from range(250) r(i)`
	for _, options := range []string{"compression snappy", "compression zstd, parquet_version v2", "compression lz4", "compression brotli"} {
		path := filepath.Join(t.TempDir(), "made.parquet")
		duckDB(t, fmt.Sprintf("copy (%s) to '%s' (%s)", rows, path, options))
		compareWithQuery(t, rowsOf(t, path), fmt.Sprintf("select * replace (v::json as v) from '%s'", path))
	}
}

func readFile(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func rowsOf(t *testing.T, path string) lines {
	file := readFile(t, path)
	got, err := readWithin(t, file, defaultBudget)
	if err != nil {
		t.Fatal(err)
	}
	expectRows(t, file, got...)
	return got
}

func duckDB(t *testing.T, query string) {
	program := os.Getenv("BUCKETLINE_DUCKDB")
	if program == "" {
		t.Skip("set BUCKETLINE_DUCKDB")
	}
	out, err := exec.CommandContext(t.Context(), program, "-c", "set autoinstall_known_extensions = false; set timezone = 'UTC'; "+query).CombinedOutput()
	if err != nil {
		t.Fatalf("DuckDB: %v: %s", err, out)
	}
}

func compareWithDuckDB(t *testing.T, got lines, path string) {
	compareWithQuery(t, got, fmt.Sprintf("from '%s'", path))
}

func compareWithQuery(t *testing.T, got lines, query string) {
	result := filepath.Join(t.TempDir(), "rows.json")
	duckDB(t, fmt.Sprintf("copy (%s) to '%s'", query, result))
	text := strings.NewReplacer(":NaN", `:"NaN"`, ":-NaN", `:"NaN"`, ":Infinity", `:"Infinity"`, ":-Infinity", `:"-Infinity"`).Replace(string(readFile(t, result)))
	want := slices.Collect(strings.Lines(text))
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range want {
		if !same(parse(t, got[i]), parse(t, want[i])) {
			t.Fatalf("row %d:\n got %.1500s\nwant %.1500s", i, got[i], want[i])
		}
	}
}

// compareWithCSV goes by position, since the files' headers differ from their schemas.
func compareWithCSV(t *testing.T, got lines, path string) {
	records, err := csv.NewReader(bytes.NewReader(readFile(t, path))).ReadAll()
	if err != nil || len(got) != len(records)-1 {
		t.Fatalf("got %d rows, want %d; error %v", len(got), len(records)-1, err)
	}
	for i, row := range got {
		decoder := json.NewDecoder(strings.NewReader(row))
		decoder.UseNumber()
		var tokens, values []string
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			if token == nil {
				token = ""
			}
			tokens = append(tokens, fmt.Sprint(token))
		}
		for j := 2; j < len(tokens); j += 2 {
			values = append(values, tokens[j])
		}
		if !slices.Equal(values, records[i+1]) {
			t.Fatalf("row %d:\n got %q\nwant %q", i, values, records[i+1])
		}
	}
}

func parse(t *testing.T, text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
	return value
}

// same compares our value with DuckDB's, which spells numbers, times and binary in its own way.
func same(ours, theirs any) bool {
	switch ours := ours.(type) {
	case map[string]any:
		other, ok := theirs.(map[string]any)
		return ok && maps.EqualFunc(ours, other, same)
	case []any:
		other, ok := theirs.([]any)
		return ok && slices.EqualFunc(ours, other, same)
	case json.Number:
		other, ok := theirs.(json.Number)
		return ok && sameNumber(string(ours), string(other))
	case string:
		other, ok := theirs.(string)
		return ok && sameText(ours, other)
	default:
		return ours == theirs
	}
}

// sameNumber allows for DuckDB writing a float with the digits of a double.
func sameNumber(ours, theirs string) bool {
	a, _ := new(big.Rat).SetString(ours)
	b, _ := new(big.Rat).SetString(theirs)
	single, _ := strconv.ParseFloat(ours, 32)
	double, _ := strconv.ParseFloat(theirs, 64)
	return a.Cmp(b) == 0 || strings.ContainsAny(theirs, ".e") && single == double
}

func sameText(ours, theirs string) bool {
	asTime := strings.TrimSuffix(strings.Replace(theirs, " ", "T", 1), "+00")
	blob, err := strconv.Unquote(`"` + theirs + `"`)
	return ours == theirs || strings.TrimSuffix(ours, "Z") == asTime ||
		err == nil && (ours == blob || ours == base64.StdEncoding.EncodeToString([]byte(blob)))
}
