// Bench times Bucketline against DuckDB and s5cmd on a MinIO on loopback. It
// checks each output before it counts a time. See docs/benchmarks.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
)

type settings struct {
	cases   string
	rounds  int
	scale   float64
	only    string
	binary  string
	keep    bool
	tenfold bool
}

// The values of -only.
const (
	onlyBucketline = "bucketline"
	onlyPeer       = "peer"
)

func main() {
	if serveIfPlugin() {
		return
	}

	log.SetFlags(0)
	var s settings
	flag.StringVar(&s.cases, "cases", "*", "the cases to run, with commas between; `patterns` such as action-* work")
	flag.IntVar(&s.rounds, "rounds", 3, "times to run each case; the median counts")
	flag.Float64Var(&s.scale, "scale", 1, "multiplies the size of each corpus; the targets are for 1")
	flag.BoolVar(&s.tenfold, "tenfold", false, "also run Bucketline on ten times each corpus, to show how time and memory grow")
	flag.StringVar(&s.only, "only", "", "run one `side` alone: bucketline or peer")
	flag.StringVar(&s.binary, "binary", "", "the bucketline `executable` (default: build this checkout)")
	flag.BoolVar(&s.keep, "keep", false, "time nothing: load the corpora, print the commands and keep the server up")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: bench [flags]")
		flag.PrintDefaults()
		fmt.Fprintln(os.Stderr, "\nCases:")
		for _, c := range allCases() {
			fmt.Fprintf(os.Stderr, "  %-18s %s\n", c.name, c.about)
		}
	}
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, s)
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(ctx context.Context, s settings) error {
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; choose cases with -cases", flag.Arg(0))
	case s.rounds < 1 || s.scale <= 0:
		return errors.New("-rounds and -scale must be above zero")
	case s.only != "" && s.only != onlyBucketline && s.only != onlyPeer:
		return fmt.Errorf("-only is %s or %s", onlyBucketline, onlyPeer)
	}
	cases, err := chooseCases(s.cases)
	if err != nil {
		return err
	}
	if s.tenfold {
		cases = withTenfold(cases)
	}
	r, err := newRig(ctx, s)
	if err != nil {
		return err
	}
	defer r.close()
	if s.keep {
		return r.printCommands(ctx, cases)
	}

	var results []result
	failed := 0
	for _, c := range cases {
		result, err := r.runCase(ctx, c)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err != nil {
			log.Printf("%s failed: %v", c.name, err)
			failed++
			continue
		}
		results = append(results, result)
	}
	printTable(os.Stdout, s, results)
	if failed > 0 {
		return fmt.Errorf("%d of %d cases failed", failed, len(cases))
	}
	return nil
}
