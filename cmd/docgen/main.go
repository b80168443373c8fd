// Command docgen rewrites the option tables in docs/*.md from the structs that
// declare the options. Run it at the root of the repository.
//
// A table stands between <!-- options: NAME --> and <!-- end -->.
package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func main() {
	if err := run("docs"); err != nil {
		fmt.Fprintln(os.Stderr, "docgen:", err)
		os.Exit(1)
	}
}

func run(dir string) error {
	stale, err := stalePages(dir)
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(stale)) {
		if err := os.WriteFile(path, []byte(stale[path]), 0o644); err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}

// stalePages returns the right text of each page in dir whose tables are out of date.
func stalePages(dir string) (map[string]string, error) {
	all, err := tables()
	if err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(filepath.Join(dir, "*.md"))
	if err != nil || len(paths) == 0 {
		return nil, fmt.Errorf("there are no pages in %s; run this at the root of the repository", dir)
	}
	stale := map[string]string{}
	for _, path := range paths {
		page, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		fresh, err := refresh(string(page), all)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if fresh != string(page) {
			stale[path] = fresh
		}
	}
	return stale, nil
}

var opening = regexp.MustCompile(`(?m)^<!-- options: (\S+) -->`)

const closing = "<!-- end -->"

func refresh(page string, tables map[string]string) (string, error) {
	var fresh strings.Builder
	for {
		match := opening.FindStringSubmatchIndex(page)
		if match == nil {
			return fresh.String() + page, nil
		}
		name := page[match[2]:match[3]]
		table, known := tables[name]
		if !known {
			return "", fmt.Errorf("there is no table %q; there are %s", name, strings.Join(slices.Sorted(maps.Keys(tables)), ", "))
		}
		old, rest, closed := strings.Cut(page[match[1]:], closing)
		if !closed || opening.MatchString(old) {
			return "", fmt.Errorf("the table %q has no %s", name, closing)
		}
		fresh.WriteString(page[:match[1]] + "\n" + table + closing)
		page = rest
	}
}
