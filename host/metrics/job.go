package metrics

import (
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/bucketline/bucketline/host/ledger"
	"github.com/bucketline/bucketline/sdk"
)

// A Job holds one job's figures on this worker. The methods that stages call take a nil Job, and then measure nothing.
type Job struct {
	name string
	all  []prometheus.Collector

	objects, events, bytes, runs *prometheus.CounterVec
	faults, retries, restarts    *prometheus.CounterVec
	stages                       [len(stageNames)]prometheus.Counter
	loaded, running, openTasks   prometheus.Gauge

	mu          sync.Mutex
	lastSuccess time.Time
}

// A Stage is a part of a task's work.
type Stage int

// The stages.
const (
	Download Stage = iota
	Decode
	Actions
	Encode
	Upload
	Commit
	Publish
)

var stageNames = [...]string{"download", "decode", "actions", "encode", "upload", "commit", "publish"}

// A Call is what was asked of a store or a service.
type Call string

// The calls.
const (
	List  Call = "list"
	Read  Call = "read"
	Write Call = "write"
)

const passing = "passing"

var classNames = map[sdk.Class]string{
	sdk.ErrCredentials: "credentials", sdk.ErrDenied: "denied", sdk.ErrConfig: "config", sdk.ErrUnsupported: "config",
	sdk.ErrData: "data", sdk.ErrExists: "data", sdk.ErrGone: "gone",
}

// newJob starts each series at zero, since Prometheus sees no increase in one that appears with a value.
func newJob(name string, deployed time.Time) *Job {
	j := &Job{name: name, lastSuccess: deployed}
	j.objects = j.counter("objects_total", "Objects, by what became of them.", "outcome", "read", "failed", "postponed", "changed", "skipped", "written")
	j.events = j.counter("events_total", "Events of finished tasks: read + added = dropped + rejected + written.", "outcome", "read", "added", "dropped", "rejected", "written")
	j.bytes = j.counter("bytes_total", "Bytes as they are stored or sent.", "outcome", "read", "failed", "written")
	j.runs = j.counter("runs_total", "Runs that this worker has led to their end.", "outcome", "succeeded", "failed")
	j.retries = j.counter("retries_total", "Calls that were tried again.", "call", string(List), string(Read), string(Write))
	j.restarts = j.counter("plugin_restarts_total", "Plugin processes that were started again after dying or freezing.", "plugin")
	stages := j.counter("stage_seconds_total", "Time in each stage, summed over all that runs at once.", "stage")
	for stage, name := range stageNames {
		j.stages[stage] = stages.WithLabelValues(name)
	}
	j.faults = register(j, prometheus.NewCounterVec(prometheus.CounterOpts(j.opts("call_errors_total", "Failed calls to an input or an output, retried or not.")), []string{"call", "class"}))
	for _, call := range []Call{List, Read, Write} {
		j.faults.WithLabelValues(string(call), passing)
		for _, class := range classNames {
			j.faults.WithLabelValues(string(call), class)
		}
	}
	j.loaded = j.gauge("job_loaded", "Whether this worker can run the job's live revision.")
	j.running = j.gauge("active_runs", "Runs that this worker is leading.")
	j.openTasks = j.gauge("open_tasks", "Tasks that are planned and not done, on all workers.")
	register(j, prometheus.NewGaugeFunc(prometheus.GaugeOpts(j.opts("last_success_age_seconds",
		"Time since a run on any worker ended well, or since the job was deployed if none has.")), j.successAge))
	return j
}

func (j *Job) opts(name, help string) prometheus.Opts {
	return prometheus.Opts{Namespace: namespace, Name: name, Help: help, ConstLabels: prometheus.Labels{jobLabel: j.name}}
}

func register[C prometheus.Collector](j *Job, collector C) C {
	j.all = append(j.all, collector)
	return collector
}

func (j *Job) counter(name, help, label string, values ...string) *prometheus.CounterVec {
	counter := register(j, prometheus.NewCounterVec(prometheus.CounterOpts(j.opts(name, help)), []string{label}))
	for _, value := range values {
		counter.WithLabelValues(value)
	}
	return counter
}

func (j *Job) gauge(name, help string) prometheus.Gauge {
	return register(j, prometheus.NewGauge(prometheus.GaugeOpts(j.opts(name, help))))
}

func add(counter *prometheus.CounterVec, label string, n int64) {
	counter.WithLabelValues(label).Add(float64(max(n, 0)))
}

// Spent adds to a stage's time. It is for batches, chunks and tasks, never for single events.
func (j *Job) Spent(stage Stage, d time.Duration) {
	if j != nil && d > 0 {
		j.stages[stage].Add(d.Seconds())
	}
}

// Since adds the time from start until now to a stage's.
func (j *Job) Since(stage Stage, start time.Time) { j.Spent(stage, time.Since(start)) }

// CallFailed counts a call's error.
func (j *Job) CallFailed(call Call, err error, retried bool) {
	if j == nil {
		return
	}
	name := passing
	if class, _ := errors.AsType[sdk.Class](err); classNames[class] != "" {
		name = classNames[class]
	}
	if j.faults.WithLabelValues(string(call), name).Inc(); retried {
		add(j.retries, string(call), 1)
	}
}

// Restarts gives what counts a plugin's restarts.
func (j *Job) Restarts(plugin string) func() {
	if j == nil {
		return nil
	}
	return j.restarts.WithLabelValues(plugin).Inc
}

// TaskFinished counts a task. Only one worker can finish it, so a cluster counts it once.
func (j *Job) TaskFinished(c ledger.Counts, setAside []ledger.Failure) {
	if j == nil {
		return
	}
	add(j.objects, "read", c.Read)
	add(j.objects, "written", c.Outputs)
	add(j.bytes, "read", c.Bytes)
	add(j.bytes, "written", c.BytesOut)
	add(j.events, "read", c.EventsIn)
	add(j.events, "added", c.Added)
	add(j.events, "dropped", c.Dropped)
	add(j.events, "rejected", c.Rejected)
	add(j.events, "written", c.Written)
	for _, failure := range setAside {
		j.SetAside(failure)
	}
}

// SetAside counts an object that was not delivered.
func (j *Job) SetAside(failure ledger.Failure) {
	switch {
	case j == nil:
	case failure.Kind.MarksObject():
		add(j.objects, "failed", 1)
		add(j.bytes, "failed", failure.Size)
	case failure.Kind == ledger.Postponed:
		add(j.objects, "postponed", 1)
	case failure.Kind == ledger.Changed:
		add(j.objects, "changed", 1)
	}
}

// RunEnded counts a run that this worker has led, and the objects that its listing skipped.
func (j *Job) RunEnded(failed bool, skipped int64) {
	add(j.objects, "skipped", skipped)
	if failed {
		add(j.runs, "failed", 1)
	} else {
		add(j.runs, "succeeded", 1)
	}
}

// SetLoaded notes whether this worker can run the job.
func (j *Job) SetLoaded(loaded bool) {
	value := 0.0
	if loaded {
		value = 1
	}
	j.loaded.Set(value)
}

// SetActivity notes the runs that this worker leads, and the tasks that are open on any.
func (j *Job) SetActivity(runs, openTasks int) {
	j.running.Set(float64(runs))
	j.openTasks.Set(float64(openTasks))
}

// Succeeded moves the time of the last success on.
func (j *Job) Succeeded(at time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if at.After(j.lastSuccess) {
		j.lastSuccess = at
	}
}

func (j *Job) successAge() float64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return max(time.Since(j.lastSuccess), 0).Seconds()
}
