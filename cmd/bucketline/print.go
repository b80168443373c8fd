package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/dustin/go-humanize"
)

// printable escapes what could move the cursor or forge a line, since keys and
// events are other people's text.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if steers(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func steers(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

func printJSON[T any](out io.Writer, value T) error {
	var text, escaped strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// JSON lets control characters above the space stand, and a terminal obeys them.
	for _, r := range text.String() {
		if r > ' ' && steers(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	_, err := io.WriteString(out, escaped.String())
	return err
}

// printList prints items on stdout: as JSON Lines with --json, and else as a table.
func printList[T any](a *app, items []T, header []string, row func(T) []string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if len(items) > 0 && !a.json {
		fmt.Fprintln(table, strings.Join(header, "\t"))
	}
	for _, item := range items {
		if a.json {
			if err := printJSON(os.Stdout, item); err != nil {
				return err
			}
			continue
		}
		cells := row(item)
		for i, cell := range cells {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// count gives "1 object" or "1,200 objects".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
