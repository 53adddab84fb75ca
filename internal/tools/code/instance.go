package code

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"ambit/internal/proc"
	"ambit/internal/tools/code/lsp"
	"ambit/internal/tools/command"
)

// maxShown is how many files stay open in a server between uses.
const maxShown = 200

// instance is a server for one workspace, running or not.
type instance struct {
	Server
	manager *Manager
	crashes atomic.Int32
	// slow says that its last check took longer than a result waits, although it was running
	// already, or that the next edit found one still unfinished after that time.
	slow atomic.Bool

	// turn is held by whoever uses the fields below.
	turn   chan struct{}
	client *lsp.Client
	// kill ends the process and waits for that.
	kill func()
	// surroundings are those in which the process was started.
	surroundings string
	// files are the server's, as it was last told of them.
	files stamps
	// unloaded are the new ones that it may not have taken into its project.
	unloaded []string
	index    fileIndex
	idle     *time.Timer
	// unfinished is the time that it has spent on abandoned uses since it last finished one.
	unfinished time.Duration
}

// use calls work with the server running and in step with the disk. A server that
// ends meanwhile, or stops answering, is started anew on the next use.
func (in *instance) use(ctx context.Context, work func(context.Context) error) error {
	select {
	case in.turn <- struct{}{}:
		defer func() { <-in.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if ready := in.manager.Ready; ready != nil {
		ready()
	}
	started := time.Now()
	limited, cancel := context.WithTimeout(ctx, in.manager.timeouts.answer-in.unfinished)
	defer cancel()
	err := in.catchUp(limited)
	if err == nil {
		err = work(limited)
	}
	if err != nil && ctx.Err() != nil {
		in.unfinished += time.Since(started)
		return ctx.Err()
	}
	in.unfinished = 0
	switch {
	case errors.Is(err, command.ErrNoReaders):
		in.crashes.Store(maxCrashes)
	case ctx.Err() != nil:
		return ctx.Err()
	case in.client == nil || in.client.Ended() || limited.Err() != nil:
		in.stop()
		in.crashes.Add(1)
		return fmt.Errorf("%s has crashed or does not answer", in.Name)
	}
	return err
}

// catchUp starts the server anew if a project's settings, its packages or what must be
// hidden have changed, since a running sandbox cannot follow those.
func (in *instance) catchUp(ctx context.Context) error {
	confinement, err := in.manager.Commands.ConfineReader(ctx)
	if err != nil {
		return err
	}
	files, project := in.scan(ctx, in.manager.Workspace.Dir())
	if err := ctx.Err(); err != nil {
		return err
	}
	surroundings := confinement.String() + fmt.Sprint(project)
	if in.client != nil && in.client.Ended() {
		in.crashes.Add(1)
	}
	if in.client == nil || in.client.Ended() || surroundings != in.surroundings {
		in.stop()
		in.surroundings, in.files = surroundings, files
		if err := in.start(ctx, confinement); err != nil {
			return err
		}
	}
	in.idle.Reset(in.manager.timeouts.idle)
	events := in.files.changesTo(files)
	in.files = files
	if err := in.tell(ctx, events); err != nil {
		return err
	}
	return in.client.AwaitLoaded(ctx)
}

func (in *instance) start(ctx context.Context, confinement command.Confinement) error {
	m := in.manager
	stdin := newQueue()
	fromServer, stdout := io.Pipe()
	process, err := m.Commands.StartReader(m.lifetime, confinement, proc.Cmd{Path: in.Path, Argv: in.Argv, Stdin: stdin, Stdout: stdout})
	if err != nil {
		return err
	}
	streams := &pipes{from: fromServer, to: stdin}
	go func() {
		_, _ = process.Wait() // however it ended, the client finds its streams closed
		streams.Close()
	}()
	in.kill = func() {
		streams.Close()
		process.Stop()
	}
	in.idle = time.AfterFunc(m.timeouts.idle, in.stopWhenFree)
	in.client, err = lsp.Connect(ctx, streams, m.Workspace.Dir(), in.options)
	return err
}

func (in *instance) stop() {
	if in.kill != nil {
		in.idle.Stop()
		in.kill()
	}
	in.client, in.kill, in.files, in.unloaded, in.index = nil, nil, nil, nil, nil
}

func (in *instance) stopWhenFree() {
	in.turn <- struct{}{}
	defer func() { <-in.turn }()
	in.stop()
}

// tell passes on changes to files. It also shows the server each of the first ones, since
// one that watches the disk itself, as tsserver does, may not have noticed yet.
func (in *instance) tell(ctx context.Context, events map[string]lsp.FileEvent) error {
	shown := in.client.Shown()
	for i, path := range shown {
		if i < len(shown)-maxShown || events[path] != 0 {
			if err := in.client.Hide(ctx, path); err != nil {
				return err
			}
		}
	}
	if err := in.client.FilesChanged(ctx, events); err != nil {
		return err
	}
	if in.wholeProject {
		return in.load(ctx, events)
	}
	if len(events) > maxShown {
		return nil
	}
	for path, event := range events {
		if event != lsp.Deleted {
			if _, err := in.show(ctx, path); err != nil {
				return err
			}
		}
	}
	return nil
}

// load has the server take new files into its project. gopls loads a new package only once
// it has been shown one of its files, and then too late for that round of checking.
func (in *instance) load(ctx context.Context, events map[string]lsp.FileEvent) error {
	for path, event := range events {
		if event == lsp.Created {
			in.unloaded = append(in.unloaded, path)
		}
	}
	shown, err := in.show(ctx, in.unloaded[:min(len(in.unloaded), maxShown)]...)
	if len(shown) > 0 {
		_, err = in.client.Errors(ctx, shown)
	}
	for _, path := range shown {
		err = errors.Join(err, in.client.Hide(ctx, path))
	}
	if err == nil {
		in.unloaded = nil
	}
	return err
}

// show shows the server some files as they are on disk, and returns those that could be read.
func (in *instance) show(ctx context.Context, paths ...string) (shown []string, _ error) {
	for _, path := range paths {
		file, err := in.manager.read(path)
		if err == nil {
			shown, err = append(shown, path), in.client.Show(ctx, path, languageOf(path), file.String())
		} else {
			err = in.client.Hide(ctx, path)
		}
		if err != nil {
			return nil, err
		}
	}
	return shown, nil
}
