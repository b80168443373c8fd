package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A scenario times Bucketline's side of a case as a service. The job's file is ready, and the output is checked afterwards.
type scenario func(ctx context.Context, f *fleet) (sample, error)

func serviceCases(filter benchCase) []benchCase {
	served := func(name, about, verb string) benchCase {
		c := filter
		c.name, c.about, c.peer, c.scenario = name, about, nil, onWorkers(1, verb)
		c.target = target{baseline: filter.name, share: 0.9}
		return c
	}
	heldBack := func(name, about string, workers int, t target) benchCase {
		c := benchCase{name: name, about: about, data: fewSmallObjects, latency: 50 * time.Millisecond, job: filter.job, want: filtered, target: t}
		c.job.input, c.scenario = "concurrency: 4", onWorkers(workers, "trigger")
		return c
	}
	polling := func(interval string) job {
		j := filter.job
		j.input = "interval: " + interval
		return j
	}
	return []benchCase{
		served("serve-filter", "filter through serve", "trigger"),
		served("serve-replay", "filter as a replay through serve", "replay"),
		heldBack("serve-1-worker", "filter on 2,400 small objects, 4 at a time, 50 ms added to each request", 1, target{}),
		heldBack("serve-4-workers", "the same on four workers", 4, target{baseline: "serve-1-worker", share: 3.5}),
		{
			name: "serve-trigger", about: "from a trigger to a visible small output, the median of 31",
			data: triggeredObjects, job: filter.job, want: filtered, scenario: triggerLatency, target: target{wall: 250 * time.Millisecond},
		}, {
			name: "serve-idle", about: "two minutes of a worker with 200 idle jobs",
			data: oneSmallObject, job: polling("1h"), want: filtered, scenario: idleJobs,
			target: target{cpu: idleSpell / 100, memory: 200 * megabyte},
		}, {
			name: "serve-polls", about: "what 10,000 empty polls add to the state",
			data: oneSmallObject, job: polling("1ms"), want: filtered, scenario: emptyPolls,
		}, {
			name: "serve-console", about: "the slowest call of the console's pages, with 200 jobs and 10,000 past runs",
			data: oneSmallObject, job: polling("1h"), want: filtered, scenario: consolePages, target: target{wall: 200 * time.Millisecond},
		},
	}
}

var (
	fewSmallObjects  = dataset{name: "few-small-objects", objects: 2400, events: 20, event: webLog, layout: lines, ending: ".jsonl.gz"}
	triggeredObjects = dataset{name: "triggered-objects", objects: 31, events: 40, event: webLog, layout: lines, ending: ".jsonl.gz"}
)

// onWorkers times one run, from the command that asks for it to that command's end.
func onWorkers(workers int, verb string) scenario {
	return func(ctx context.Context, f *fleet) (sample, error) {
		if err := f.start(ctx, workers); err != nil {
			return sample{}, err
		}
		return f.watch(func() error { return f.command(verb, "bench", "--wait").run(ctx, nil, nil) })
	}
}

// triggerLatency ends each wait at the "finished" event, which follows the output.
func triggerLatency(ctx context.Context, f *fleet) (sample, error) {
	if err := f.start(ctx, 1); err != nil {
		return sample{}, err
	}
	objects, err := f.input.List(ctx, "")
	if err != nil {
		return sample{}, err
	}
	var waits []time.Duration
	s, err := f.watch(func() error {
		for _, object := range objects {
			start := time.Now()
			if err := f.conn.Publish("bucketline.trigger.bench", fmt.Appendf(nil, `{"object-names": [%q]}`, object.Key)); err != nil {
				return err
			}
			if err := f.awaitRuns(1); err != nil {
				return err
			}
			waits = append(waits, time.Since(start))
		}
		return nil
	})
	if err == nil {
		s.note = fmt.Sprintf("the first, with no plugin running: %d ms", waits[0].Milliseconds())
		s.wall, s.cpu = slices.Sorted(slices.Values(waits))[len(waits)/2], s.cpu/time.Duration(len(waits))
	}
	return s, err
}

// idleSpell covers all that an idle worker does now and then.
const idleSpell = 2 * time.Minute

func idleJobs(ctx context.Context, f *fleet) (sample, error) {
	const jobs = 200
	if err := f.start(ctx, 1); err != nil {
		return sample{}, err
	}
	if err := f.addJobs(ctx, jobs); err != nil {
		return sample{}, err
	}
	time.Sleep(5 * time.Second)
	s, err := f.watch(func() error {
		time.Sleep(idleSpell)
		return nil
	})
	s.note = fmt.Sprintf("%.2f%% of a core", 100*s.cpu.Seconds()/s.wall.Seconds())
	return s, err
}

// addJobs deploys copies of the job that find nothing, up to a total, and waits for each job's first run.
func (f *fleet) addJobs(ctx context.Context, total int) error {
	text, err := os.ReadFile(filepath.Join(f.dir, "job.yaml"))
	if err != nil {
		return err
	}
	bucket, err := f.jetStream.KeyValue(ctx, "bucketline_jobs")
	for i := 1; i < total && err == nil; i++ {
		idle := strings.NewReplacer("name: bench", "name: "+jobName(i), "interval:", "object-names: none/, interval:")
		_, err = bucket.PutString(ctx, jobName(i), idle.Replace(string(text)))
	}
	if err != nil {
		return err
	}
	return f.awaitRuns(total)
}

func jobName(i int) string {
	if i == 0 {
		return "bench"
	}
	return fmt.Sprint("idle-", i)
}

func emptyPolls(ctx context.Context, f *fleet) (sample, error) {
	if err := f.start(ctx, 1); err != nil {
		return sample{}, err
	}
	var sizes []string
	measure := func(polls int) error {
		if err := f.awaitRuns(polls); err != nil {
			return err
		}
		account, err := f.jetStream.AccountInfo(ctx)
		if err != nil {
			return err
		}
		folder, _ := folderSize(f.scratch) // NATS may delete a file meanwhile.
		sizes = append(sizes, fmt.Sprintf("%s (%s on disk)", size(int64(account.Store)), size(folder)))
		return nil
	}
	if err := measure(100); err != nil {
		return sample{}, err
	}
	s, err := f.watch(func() error { return measure(max(1, int(10_000*f.scale))) })
	s.note = "state: " + strings.Join(sizes, ", then ")
	return s, err
}
