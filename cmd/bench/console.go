package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bucketline/bucketline/host/board"
	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/internal/testbed"
)

const consoleJobs, runsOfEach = 200, 50

// pageCalls are what the console's pages ask for as they open.
var pageCalls = []string{
	"jobs", "workers", "activity?span=month", "schema", "jobs/bench", "jobs/bench/runs", "jobs/bench/activity",
	"jobs/bench/failures", "jobs/bench/rejects", "jobs/bench/revisions/1",
}

// consolePages gives the time of the slowest call, by its median.
func consolePages(ctx context.Context, f *fleet) (sample, error) {
	addresses, err := testbed.FreeAddresses(1)
	if err != nil {
		return sample{}, err
	}
	token, tokenFile := rand.Text(), filepath.Join(f.dir, "token")
	if err := os.WriteFile(tokenFile, []byte(token), 0o600); err != nil {
		return sample{}, err
	}
	if err := f.start(ctx, 1, "--http", addresses[0], "--console-token-file", tokenFile); err != nil {
		return sample{}, err
	}
	if err := f.fillConsole(ctx); err != nil {
		return sample{}, err
	}

	const repeats = 21
	var slowest []time.Duration
	var slowestCall string
	s, err := f.watch(func() error {
		for _, call := range pageCalls {
			waits := make([]time.Duration, repeats)
			for i := range waits {
				if waits[i], err = timeCall(ctx, "http://"+addresses[0]+"/api/"+call, token); err != nil {
					return err
				}
			}
			if slices.Sort(waits); slowest == nil || waits[repeats/2] > slowest[repeats/2] {
				slowest, slowestCall = waits, call
			}
		}
		return nil
	})
	if err == nil {
		s.wall, s.cpu = slowest[repeats/2], s.cpu/repeats // the CPU is that of all the calls, once
		s.note = fmt.Sprintf("`/api/%s`; at worst, such as at first: %d ms", slowestCall, slowest[repeats-1].Milliseconds())
	}
	return s, err
}

// fillConsole deploys the other jobs, and gives each job copies of the one real run as its past.
func (f *fleet) fillConsole(ctx context.Context) error {
	if err := f.addJobs(ctx, consoleJobs); err != nil {
		return err
	}
	b, err := bus.Open(bus.Options{State: f.scratch}, slog.Default())
	if err != nil {
		return err
	}
	defer b.Close()
	runs, err := board.Open(ctx, b)
	if err != nil {
		return err
	}
	past, err := runs.History(ctx, "bench")
	if len(past) == 0 {
		return cmp.Or(err, errors.New("the job's first run is not on the board"))
	}
	return inParallel(ctx, consoleJobs, requestsAtOnce, func(ctx context.Context, job int) error {
		run := past[0]
		run.Job = jobName(job)
		for range runsOfEach {
			run.Run = rand.Text()
			if err := runs.Record(ctx, run); err != nil {
				return err
			}
		}
		return nil
	})
}

func timeCall(ctx context.Context, url, token string) (time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", url, strings.TrimSpace(string(body)))
	}
	return time.Since(start), err
}
