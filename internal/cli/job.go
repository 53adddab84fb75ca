package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/terminal"
)

// job is a conversation open in this terminal.
type job struct {
	*app.Handle
	cli  *commandLine
	plan *plan
}

// start asks what a plan leaves to the user, and takes its conversation.
func (cl *commandLine) start(ctx context.Context, p *plan) (*job, error) {
	// A missing key is reported before anything is asked about the folder.
	if _, err := cl.Providers.InWorkspace(p.workspace).Unlock(ctx, p.provider); err != nil {
		return nil, err
	}
	trust, err := cl.ensureTrust(ctx, p.workspace, p.trust)
	if err != nil {
		return nil, err
	}
	if err := cl.ensureExtensionTrust(ctx, p.workspace, p.trustedHashes); err != nil {
		return nil, err
	}
	if trust.Trusted() {
		cl.warnOfWeakSandbox(p.sandbox)
		cl.mentionDroppedFolders(ctx, p)
		if p.resume == "" && !p.worktree && len(p.writable)+len(p.added) == 0 {
			cl.mentionRepository(ctx, p.workspace)
		}
	}
	if p.worktree {
		if err := cl.enterWorktree(ctx, p); err != nil {
			return nil, exitError{exitUsage, err}
		}
	}
	if queue, _ := cl.Store.Queue(ctx, p.record.ID); len(queue) > 0 && cl.ui == nil { // the run reports a store that cannot be read
		cl.err.Line("This conversation has " + terminal.Count(len(queue), "queued message") + ". Those that no run takes up can be sent or withdrawn in the workbench.")
	}
	handle, err := cl.Conversation(ctx, p.record, app.Client{
		Publish: cl.withScratchPaths(p, cl.publisher(p.json)), Approver: cl.approver(), Resumed: p.resume != "", Sandbox: p.sandbox, Added: p.added, Writable: p.writable,
	})
	return &job{handle, cl, p}, err
}

func (j *job) request(message *event.UserMessage) app.Request {
	p := j.plan
	return app.Request{Message: message, Model: p.choice, Limits: p.limits, Terms: app.Terms{Mode: p.mode, Approval: p.approval, Allow: p.rules}}
}

// send makes one run. Without text or attachments, that carries on from where the last one stopped.
func (j *job) send(ctx context.Context, text string, attachments []event.Attachment) (*event.RunFinished, error) {
	request := j.request(nil)
	if text != "" || len(attachments) > 0 {
		message, err := j.cli.Compose(ctx, j.plan.workspace, text, attachments)
		if err != nil {
			return nil, err
		}
		request.Message = &message
	}
	return j.Run(ctx, request)
}

// publisher shows events. Where standard output is read apart from standard
// error, it gets the answer alone, and the model's words stream to standard error.
func (cl *commandLine) publisher(asJSON bool) func(event.Event) {
	switch {
	case cl.ui != nil:
		return cl.ui.Show
	case asJSON:
		lines := json.NewEncoder(os.Stdout)
		lines.SetEscapeHTML(false)
		return func(e event.Event) { _ = lines.Encode(e) } // a closed pipe must not stop the work
	case terminal.IsTerminal(os.Stdout) || sameFile(os.Stdout, os.Stderr):
		return cl.liveDisplay(cl.out).Show
	}
	display := terminal.NewDisplay(cl.err, cl.err)
	return func(e event.Event) {
		display.Show(e)
		if end, ok := e.Data.(*event.RunFinished); ok && end.Answer != "" {
			fmt.Println(strings.TrimSuffix(end.Answer, "\n"))
		}
	}
}

// withScratchPaths adds to the end of a run where its files are, if they are in a scratch folder.
func (cl *commandLine) withScratchPaths(p *plan, publish func(event.Event)) func(event.Event) {
	if p.workspace != "" || p.json {
		return publish
	}
	const shown = 10
	return func(e event.Event) {
		publish(e)
		end, ended := e.Data.(*event.RunFinished)
		if !ended {
			return
		}
		for _, name := range end.Files[:min(len(end.Files), shown)] {
			path := filepath.Join(cl.ScratchDir(e.Conversation), name)
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
				e.Data = event.NewNotice(msg.New("cli.scratch_file", "File: {path}", terminal.Name(path)))
				publish(e)
			}
		}
	}
}

// liveDisplay returns a display that streams the model's words to text, unless they would
// land in standard output's file or pipe, from which a dropped attempt cannot be erased.
func (cl *commandLine) liveDisplay(text *terminal.Screen) *terminal.Display {
	display := terminal.NewDisplay(text, cl.err)
	if !terminal.IsTerminal(os.Stdout) && sameFile(os.Stdout, os.Stderr) {
		display.HoldText()
	}
	return display
}

func sameFile(a, b *os.File) bool {
	first, err := a.Stat()
	second, _ := b.Stat()
	return err == nil && os.SameFile(first, second)
}
