package ondevice

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"ambit/internal/ondevice/hub"
)

// progressEvery is how often Changed is told of the bytes that have come.
const progressEvery = 500 * time.Millisecond

// job is a download in the background. One that failed stays, to say why.
type job struct {
	// Download is guarded by the library's mutex.
	Download
	cancel func()
	done   chan struct{}
}

// Start is Plan and then Pull in the background. Starting one that is under way changes nothing.
func (l *Library) Start(ctx context.Context, text string) (Download, error) {
	plan, err := l.Plan(ctx, text)
	if err != nil || plan.State == Done {
		return plan, err
	}
	defer l.Changed()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if j := l.jobs[plan.Name]; j != nil && j.State != Failed {
		return j.Download, nil
	}
	p, err := l.begin(plan)
	if err != nil {
		return plan, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	j := &job{Download: p.Download, cancel: cancel, done: make(chan struct{})}
	l.jobs[j.Name] = j
	go l.work(ctx, j, p)
	return j.Download, nil
}

func (l *Library) work(ctx context.Context, j *job, p *pull) {
	defer close(j.done)
	defer j.cancel()
	var told time.Time
	err := p.run(ctx, func(now Download) {
		l.mutex.Lock()
		news := now.State != j.State || time.Since(told) >= progressEvery
		j.Download = now
		l.mutex.Unlock()
		if news {
			told = time.Now()
			l.Changed()
		}
	})
	defer l.Changed()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if j.State, j.Received, j.Err = Failed, p.Received, err; err == nil || ctx.Err() != nil {
		delete(l.jobs, j.Name)
	}
}

// attempted returns the source of a download of Start's. One that failed may have left nothing else.
func (l *Library) attempted(name string) (hub.File, bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if j := l.jobs[name]; j != nil {
		return j.Source, true
	}
	return hub.File{}, false
}

// Downloads lists by name those under way, those that failed, and those of which a part is here.
func (l *Library) Downloads() (all []Download, _ error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	names, err := l.names()
	for _, name := range names {
		if d := l.stateOnDisk(name, l.record(name).Source); d.State != Done && l.jobs[name] == nil {
			all = append(all, d)
		}
	}
	for _, j := range l.jobs {
		// Another process may have finished what failed here.
		if _, there := l.installed(j.Name); !there || j.State != Failed {
			all = append(all, j.Download)
		}
	}
	slices.SortFunc(all, func(a, b Download) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// Cancel stops a download of Start's, or forgets its failure, and reports whether there was one. What has come is kept.
func (l *Library) Cancel(name string) bool {
	l.mutex.Lock()
	j := l.jobs[name]
	l.mutex.Unlock()
	if j == nil {
		return false
	}
	j.cancel()
	<-j.done
	defer l.Changed()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.jobs[name] == j {
		delete(l.jobs, name)
	}
	return true
}

// Close stops the downloads.
func (l *Library) Close() {
	l.mutex.Lock()
	names := slices.Collect(maps.Keys(l.jobs))
	l.mutex.Unlock()
	for _, name := range names {
		l.Cancel(name)
	}
}
