package eval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"ambit/internal/event"
	"ambit/internal/llm"
)

// Site is a conversation in a task's folder.
type Site interface {
	// Lacks says why these programs cannot run there in a sandbox, or nothing if they can.
	Lacks(ctx context.Context, programs []string) string
	// Ask makes one run.
	Ask(ctx context.Context, prompt string) (*event.RunFinished, error)
	// Check runs a shell script in the sandbox, and reports whether it succeeded.
	Check(ctx context.Context, script string) (bool, error)
	Close() error
}

// Opener opens a conversation in workspace, and keeps all its data in the empty folder data.
type Opener func(ctx context.Context, workspace, data string) (Site, error)

// Status is how a task ended.
type Status string

// The values of Status.
const (
	Solved  Status = "solved"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Result is what came of one task.
type Result struct {
	Task   string `json:"task"`
	Status Status `json:"status"`
	// Reason explains any Status but Solved.
	Reason     string    `json:"reason,omitempty"`
	Steps      int       `json:"steps"`
	Usage      llm.Usage `json:"usage"`
	Tokens     int       `json:"tokens"`
	DurationMS int64     `json:"duration_ms"`
	Answer     string    `json:"answer,omitempty"`
}

// Run does a task in a scratch folder, which it then removes. Its error says
// that the model could not be judged, as when its server is down.
func (t Task) Run(ctx context.Context, open Opener) (_ Result, err error) {
	scratch, err := os.MkdirTemp("", "ambit-eval")
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, remove(scratch)) }()
	resolved, err := filepath.EvalSymlinks(scratch)
	if err != nil {
		return Result{}, err
	}
	workspace, data := filepath.Join(resolved, "project"), filepath.Join(resolved, "data")
	if err := errors.Join(t.lay(workspace), os.Mkdir(data, 0o700)); err != nil {
		return Result{}, err
	}
	site, err := open(ctx, workspace, data)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, site.Close()) }()
	return t.attempt(ctx, workspace, site)
}

func (t Task) attempt(ctx context.Context, workspace string, site Site) (Result, error) {
	if len(t.Needs) > 0 {
		if lack := site.Lacks(ctx, t.Needs); lack != "" {
			return Result{Task: t.Name, Status: Skipped, Reason: lack}, ctx.Err()
		}
	}
	end, err := site.Ask(ctx, t.Prompt)
	switch {
	case err != nil || ctx.Err() != nil:
		return Result{}, errors.Join(err, ctx.Err())
	// After a first reply, a failure may be the model's doing, such as a call that its server cannot parse.
	case end.Outcome == event.Failed && end.Steps == 0:
		return Result{}, errors.New(end.Reason)
	}
	result := Result{Task: t.Name, Status: Solved, Steps: end.Steps, Usage: end.Usage, Tokens: end.Charge.Tokens, DurationMS: end.DurationMS, Answer: end.Answer}
	if result.Reason, err = t.judge(ctx, workspace, end.Answer, site); end.Outcome != event.Finished {
		// Work that is right but never ends would still need the user to stop it.
		result.Reason = fmt.Sprintf("it did not finish: %s", end.Reason)
	}
	if result.Reason != "" {
		result.Status = Failed
	}
	return result, err
}

// remove also takes folders that a command has made read-only.
func remove(dir string) error {
	_ = filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what remains
		}
		return nil
	})
	return os.RemoveAll(dir)
}
