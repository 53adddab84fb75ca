package endpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/provider/wire"
)

const (
	keyCommandTimeout = time.Minute
	maxKeyOutput      = 64 << 10
	// renewalMargin is how long before its expiry a token is renewed.
	renewalMargin = 2 * time.Minute
)

// SplitKeyCommand returns the words of a key command.
func SplitKeyCommand(line string) ([]string, error) {
	argv, err := proc.Split(line)
	if err != nil {
		// The parser's error repeats the line, which may hold a secret.
		return nil, BadChoice(msg.New("endpoint.key_command_shell", "a key command is one plain command, run without a shell. For pipes, variables or ~, use sh -c '...'"))
	}
	if program := argv[0]; filepath.Base(program) != program && !filepath.IsAbs(program) {
		return nil, BadChoice(msg.New("endpoint.key_command_relative", "a key command does not run in the current folder, so name its program by an absolute path or as it is on PATH"))
	}
	return argv, nil
}

// cachedToken is the latest token of a key command.
type cachedToken struct {
	// mutex guards the rest. It is a channel so that waiting for another run's command can be cancelled.
	mutex chan struct{}
	token shortLived
}

// keyCommand is a wire.TokenSource that runs the user's command, outside the sandbox.
type keyCommand struct {
	*TokenCache
	cache *cachedToken
	cmd   proc.Cmd
}

// newKeyCommand keeps the command clear of all workspaces, where a model could have put a program in its way.
func (r Registry) newKeyCommand(ctx context.Context, line, origin string) (wire.TokenSource, error) {
	argv, err := SplitKeyCommand(line)
	if err != nil {
		return nil, err
	}
	writable, err := r.workspaces(ctx)
	if err != nil {
		return nil, err
	}
	env := slices.DeleteFunc(slices.Clone(r.Environ), func(pair string) bool { return strings.HasPrefix(strings.ToUpper(pair), "AMBIT_") })
	search := slices.DeleteFunc(filepath.SplitList(proc.Getenv(env, "PATH")), writable.contain)
	env = proc.SetEnv(env, "PATH="+strings.Join(search, string(os.PathListSeparator)), "PWD="+r.Dir)
	program, err := proc.LookPath(argv[0], r.Dir, env)
	if err != nil {
		return nil, BadChoice(msg.New("endpoint.key_command_not_found", "cannot run the key command (trusted folders are left out of its PATH): {cause}", err))
	}
	if writable.contain(program) || slices.ContainsFunc(argv[1:], writable.namedIn) {
		return nil, BadChoice(msg.New("endpoint.key_command_in_workspace", "the key command runs outside the sandbox, but uses a file in the workspace or a trusted folder, which a model can change. Keep that file elsewhere"))
	}
	cmd := proc.Cmd{Path: program, Argv: argv, Dir: r.Dir, Env: env, Timeout: keyCommandTimeout}
	return keyCommand{r.Tokens, r.Tokens.cacheFor(line, origin), cmd}, nil
}

// folders are real paths.
type folders []string

// workspaces returns the trusted folders, and the one at work, which may be about to be trusted.
func (r Registry) workspaces(ctx context.Context) (all folders, _ error) {
	if r.workspace != "" {
		all = append(all, r.workspace)
	}
	trusted, err := r.Store.Trusted(ctx)
	for _, trust := range trusted {
		all = append(all, trust.Workspace)
	}
	return all, err
}

// contain reports whether an absolute path, or a link on the way to it, lies in one of the folders.
func (f folders) contain(path string) bool {
	for ; filepath.IsAbs(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		target, _ := filepath.EvalSymlinks(path)
		for _, dir := range f {
			if rel, err := filepath.Rel(dir, cmp.Or(target, path)); err == nil && filepath.IsLocal(rel) {
				return true
			}
		}
	}
	return false
}

func (f folders) namedIn(argument string) bool {
	return f.contain(argument) || slices.ContainsFunc(f, func(dir string) bool { return strings.Contains(argument, dir+string(filepath.Separator)) })
}

// Token implements wire.TokenSource.
func (k keyCommand) Token(ctx context.Context, refused string) (string, error) {
	select {
	case k.cache.mutex <- struct{}{}:
		defer func() { <-k.cache.mutex }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	old := k.cache.token
	usable := old.value != "" && old.value != refused
	if usable && old.lasts(renewalMargin) {
		return old.value, nil
	}
	token, err := k.run(ctx)
	switch {
	case err == nil:
		k.add(token.value)
		k.cache.token = token
		return token.value, nil
	case usable && old.lasts(0):
		return old.value, nil
	default:
		return "", msg.New("endpoint.key_command", "the key command {path}: {cause}", filepath.Base(k.cmd.Path), err)
	}
}

// run leaves what the command prints out of its errors, since that may hold a token.
func (k keyCommand) run(ctx context.Context) (shortLived, error) {
	if err := os.MkdirAll(k.cmd.Dir, 0o700); err != nil {
		return shortLived{}, err
	}
	var output boundedOutput
	k.cmd.Stdout = &output
	exit, err := proc.Run(ctx, k.cmd)
	switch {
	case err != nil:
		return shortLived{}, err
	case output.overflowed:
		return shortLived{}, msg.New("endpoint.key_output_too_long", "it printed more than {limit} KB", maxKeyOutput>>10)
	case exit.TimedOut:
		return shortLived{}, msg.New("command.timeout", "it did not finish within {time}", keyCommandTimeout)
	case exit.Code != 0:
		return shortLived{}, msg.New("command.failed", "it failed with status {status}. Run it by hand to see why; when Ambit runs it, it has no terminal to ask on", exit.Code)
	}
	return parseToken(output.text.String())
}

type boundedOutput struct {
	text       bytes.Buffer
	overflowed bool
}

func (o *boundedOutput) Write(p []byte) (int, error) {
	if o.text.Len()+len(p) > maxKeyOutput {
		o.overflowed = true
		return 0, errors.New("too much output")
	}
	return o.text.Write(p)
}
