package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

const (
	exitBlock = 2
	// maxReason bounds, in characters, a reason and the context of one event, and maxQuoted what a notice quotes.
	maxReason = 8000
	maxQuoted = 300
)

// Job is a hook's process, to be run at the workspace's root. Exactly one of Argv and Script is set.
type Job struct {
	Label   string
	Argv    []string
	Script  string
	Env     []string
	Stdin   string
	Timeout time.Duration
	// Readable lists paths outside the workspace that it needs.
	Readable []string
}

// Output is how a Job ended. Its texts are masked and bounded.
type Output struct {
	Exit           proc.Exit
	Stdout, Stderr string
	Changes        []tool.FileChange
	Warnings       []*msg.Message
	tool.Unlisted
}

// Runner runs trusted hooks for one run. It is safe for concurrent use.
type Runner struct {
	// Dir is the folder that hooks run in. It counts only if the Library has no workspace.
	Dir     string
	Library *extension.Library
	Hooks   []Hook
	// Exec runs a job in the sandbox.
	Exec func(context.Context, tool.Invocation, Job) (Output, error)

	// reported holds the failures that the user has heard of.
	reported sync.Map
}

// Fire runs the hooks that match a call, in order, until one blocks.
func (r *Runner) Fire(ctx context.Context, call Call) (verdict Verdict) {
	for _, h := range r.Hooks {
		for _, seen := range h.views(call, &r.Library.Roots) {
			if verdict.Block || ctx.Err() != nil {
				break
			}
			failure := r.run(ctx, h, seen.Call, seen.toolName, &verdict)
			if failure == "" || ctx.Err() != nil {
				continue
			}
			if _, known := r.reported.LoadOrStore(h.Hash+failure, true); !known {
				verdict.Notices = append(verdict.Notices, msg.New("hook.failed", "The hook {name} of {path} {failure}", h.Name, h.Path, failure))
			}
		}
	}
	verdict.Reason, verdict.Context = truncate.End(verdict.Reason, maxReason), truncate.End(strings.TrimSpace(verdict.Context), maxReason)
	return verdict
}

// view is a call as one hook is told of it.
type view struct {
	Call
	toolName string
}

// views returns each of a call's parts that the hook is for, or else the call itself if it is for that.
func (h Hook) views(call Call, roots *extension.Roots) (views []view) {
	for _, part := range call.Parts {
		single := call
		single.Tool, single.Arguments = part.Name, part.Arguments
		if name, matches := h.match(single, roots); matches {
			views = append(views, view{single, name})
		}
	}
	if name, matches := h.match(call, roots); matches && views == nil {
		views = []view{{call, name}}
	}
	return views
}

// match also returns the name under which the hook knows the tool.
func (h Hook) match(call Call, roots *extension.Roots) (string, bool) {
	var names []string
	switch {
	case h.Event != call.Event:
		return "", false
	case call.Tool != "" && h.FromOtherAgent:
		names = append(roots.Aliases(call.Tool), call.Tool)
	case call.Tool != "":
		names = append([]string{call.Tool}, roots.Aliases(call.Tool)...)
	case h.Event == UserPromptSubmit || h.Event == Stop:
		return "", true
	default:
		names = []string{cmp.Or(call.Source, call.Agent)}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return h.pattern == nil || h.pattern.MatchString(name) }); i >= 0 {
		return names[i], true
	}
	return "", false
}

func (r *Runner) dir() string {
	if w := r.Library.Workspace; w != nil {
		return w.Dir()
	}
	return r.Dir
}

// run adds one hook's answer to the verdict, or says how it failed.
func (r *Runner) run(ctx context.Context, h Hook, call Call, toolName string, verdict *Verdict) (failure string) {
	l := r.Library
	if h.changed {
		return h.failClosed(verdict, "was not run, because it has changed since you trusted it. `ambit hooks` shows it.")
	}
	if state, err := l.TrustStates(ctx); err != nil {
		return h.failClosed(verdict, "was not run, because Ambit cannot read whether you trust it: "+err.Error())
	} else if state(h.Runnable) != extension.Trusted {
		return "was not run, because you no longer trust it."
	}
	if now, _ := h.identify(l); now != h.Hash {
		return h.failClosed(verdict, "was not run, because its script has changed since you trusted it. `ambit hooks` shows it.")
	}
	out, err := r.Exec(ctx, call.In, Job{
		Label: "hook " + h.Name, Argv: h.argv(l), Script: h.Script, Env: variables(l),
		Stdin: input(call, toolName, r.dir()), Timeout: h.Timeout, Readable: h.needs(l),
	})
	verdict.Changes, verdict.Notices = append(verdict.Changes, out.Changes...), append(verdict.Notices, out.Warnings...)
	verdict.AddUnlisted(out.Unlisted)
	stdout, stderr := strings.TrimSpace(out.Stdout), strings.TrimSpace(out.Stderr)
	switch {
	case err != nil:
		return "could not be run: " + err.Error()
	case out.Exit.TimedOut:
		return fmt.Sprintf("was stopped at its timeout of %g s.", h.Timeout.Seconds())
	case out.Exit.Code == exitBlock:
		h.answer(stdout, verdict)
		verdict.Block, verdict.Reason = true, cmp.Or(stderr, verdict.Reason, stdout)
	case out.Exit.Code != 0:
		how := cmp.Or(out.Exit.Signal, fmt.Sprint("exit ", out.Exit.Code))
		return fmt.Sprintf("failed (%s). %s", how, truncate.End(stderr[strings.LastIndexByte(stderr, '\n')+1:], maxQuoted))
	default:
		h.answer(stdout, verdict)
	}
	return ""
}

// reply is what a hook can print as JSON. Whatever would grant or rewrite something is not read.
type reply struct {
	Decision, Reason, StopReason, SystemMessage  string
	PermissionDecision, PermissionDecisionReason string
	AdditionalContext                            string
	Continue                                     *bool
	HookSpecificOutput                           json.RawMessage
}

func (h Hook) answer(stdout string, verdict *Verdict) {
	var said reply
	ending := h.Event == Stop || h.Event == SubagentStop
	if !strings.HasPrefix(stdout, "{") || !json.Valid([]byte(stdout)) {
		// Hooks for other agents print logs around a tool's call, which are not meant for the model.
		if !h.FromOtherAgent || h.Event != PreToolUse && h.Event != PostToolUse {
			said.AdditionalContext = stdout
		}
	} else {
		// A field of the wrong type must not hide an objection in another.
		_ = json.Unmarshal([]byte(stdout), &said)
		_ = json.Unmarshal(said.HookSpecificOutput, &said)
	}
	if said.SystemMessage != "" {
		verdict.Notices = append(verdict.Notices, msg.New("hook.says", "A hook says: {text}", truncate.End(said.SystemMessage, maxQuoted)))
	}
	if said.AdditionalContext != "" && !ending {
		verdict.Context += said.AdditionalContext + "\n"
	}
	objects := func(decision string) bool {
		return slices.Contains([]string{"block", "deny", "ask"}, strings.ToLower(decision))
	}
	if said.Continue != nil && !*said.Continue {
		verdict.Block = !ending
	} else {
		verdict.Block = objects(said.Decision) || objects(said.PermissionDecision)
	}
	if verdict.Block {
		verdict.Reason = cmp.Or(said.PermissionDecisionReason, said.Reason, said.StopReason)
	}
}
