package wasm

import (
	"slices"
	"sync"
	"time"
)

// idleTime is how long a process is kept for the next call.
const idleTime = 3 * time.Second

// A pool holds a module's idle processes.
type pool struct {
	mu sync.Mutex
	// resting ends with the newest, which is taken first so that spare ones age.
	resting []*resting
}

type resting struct {
	process *process
	timer   *time.Timer
}

// take returns nil if no process is idle.
func (p *pool) take() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.resting) > 0 {
		newest := len(p.resting) - 1
		r := p.resting[newest]
		p.resting = slices.Delete(p.resting, newest, newest+1)
		r.timer.Stop()
		if r.process.alive() {
			return r.process
		}
		r.process.end()
	}
	return nil
}

func (p *pool) put(process *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := &resting{process: process}
	r.timer = time.AfterFunc(idleTime, func() { p.retire(r) })
	p.resting = append(p.resting, r)
}

func (p *pool) retire(r *resting) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.resting, r); i >= 0 {
		p.resting = slices.Delete(p.resting, i, i+1)
		r.process.end()
	}
}

func (p *pool) empty() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.resting {
		r.timer.Stop()
		r.process.end()
	}
	p.resting = nil
}
