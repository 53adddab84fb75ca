// Package git reads repositories through the system's git, without running
// anything that a repository names.
//
// Plain Git runs programs from a repository's configuration even when it only
// reads. A Client switches off the file system monitor, hooks, external diff
// and text conversion, filters and merge drivers of any name, signature
// checks, the pager and fetching on demand, and does not look inside
// submodules, which have configuration of their own. The user's other settings
// (excludes, identity, safe.directory) apply. No call takes an optional lock,
// so none gets in the way of the user's own commit.
//
// Two things follow. Git compares a filtered file, such as one in LFS,
// unfiltered, so a merely touched one looks modified. And since the index is
// never refreshed, `diff --raw` and `diff --name-only` list touched files too;
// `status` and patches do not.
//
// A call starts one process. The first, and the first after the configuration
// has changed, start two more.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

const maxErrorBytes = 4 << 10

// ErrNoRepo says that there is no repository that Git can use here, or no Git.
// An error that wraps it gives the reason.
var ErrNoRepo = msg.New("git.no_repository", "not a Git repository")

// Error is Git ending with a status other than 0.
type Error struct {
	Command string
	Code    int
	// Stderr is the start of what Git said. It is not masked.
	Stderr string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s ended with status %d", e.Command, e.Code)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Stderr)
}

// ExitCode returns the status of the Error in err, or -1 if there is none.
func ExitCode(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return -1
}

// Repo locates a repository. Its folders are absolute paths.
type Repo struct {
	// Top is the root of the working tree.
	Top string
	// GitDir differs from CommonDir in a linked working tree.
	GitDir    string
	CommonDir string
	// HooksDir is where plain Git looks for hooks. It may not exist.
	HooksDir string
	// Prefix leads from Top to the Client's folder: empty, or ending in a slash.
	Prefix string
}

// Client runs Git in one folder. It is safe for concurrent use.
type Client struct {
	dir     string
	environ []string

	mu    sync.Mutex
	setup *setup

	// others holds what In has returned.
	othersMu sync.Mutex
	others   map[string]*Client
}

// New returns a Client for dir, an absolute path that may be anywhere in a
// repository or in none. environ is the user's environment, of which Git gets
// only what it needs. Nothing is run until the first call.
func New(dir string, environ []string) *Client {
	return &Client{dir: dir, environ: environ, others: map[string]*Client{}}
}

// Repo returns the repository that the folder is in now, or ErrNoRepo.
func (c *Client) Repo(ctx context.Context) (Repo, error) {
	current, err := c.current(ctx)
	if err != nil {
		return Repo{}, err
	}
	return current.repo, nil
}

// Program returns the absolute path of the git that the Client runs.
func (c *Client) Program() (string, error) {
	return findProgram(c.dir, c.environ)
}

// Output is Run without input, returning all that Git printed, also on failure.
func (c *Client) Output(ctx context.Context, args ...string) ([]byte, error) {
	var output bytes.Buffer
	err := c.Run(ctx, nil, &output, args...)
	return output.Bytes(), err
}

// Run runs a Git command that leaves the user's index and files alone. It fails
// with ErrNoRepo outside a repository, and with an *Error if Git does.
func (c *Client) Run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	return c.RunWith(ctx, nil, stdin, stdout, args...)
}

// RunWith is Run with further NAME=value pairs, such as another GIT_INDEX_FILE.
func (c *Client) RunWith(ctx context.Context, env []string, stdin io.Reader, stdout io.Writer, args ...string) error {
	current, err := c.current(ctx)
	if err != nil {
		return err
	}
	return c.spawn(ctx, current.program, proc.Cmd{Env: slices.Concat(current.env, env), Stdin: stdin, Stdout: stdout}, args)
}

// spawn completes cmd and runs it.
func (c *Client) spawn(ctx context.Context, program string, cmd proc.Cmd, args []string) error {
	at := commandIndex(args)
	if at < 0 {
		return fmt.Errorf("no Git command in %q", args)
	}
	var stderr firstBytes
	cmd.Argv = slices.Concat([]string{program, "--no-pager"}, args[:at+1], safetyOptions(args[at]), args[at+1:])
	cmd.Dir, cmd.Stderr = c.dir, &stderr
	if movesRefs(args[at]) && ctx.Err() == nil {
		ctx, cmd.SurvivesParent = context.WithoutCancel(ctx), true
	}
	exit, err := proc.Run(ctx, cmd)
	switch {
	case err != nil:
		return msg.New("git.not_run", "running git {command}: {cause}", args[at], err)
	case exit.Signal != "":
		return msg.New("git.signalled", "git {command} was ended by {signal}", args[at], exit.Signal)
	case exit.Code != 0:
		return &Error{Command: args[at], Code: exit.Code, Stderr: strings.TrimSpace(string(stderr))}
	}
	return nil
}

// movesRefs names the commands that are left to finish, also when Ambit is killed. They take a moment,
// and one that is ended halfway leaves a lock file, which stops the user's own Git until they delete it.
func movesRefs(command string) bool { return command == "update-ref" || command == "symbolic-ref" }

// commandIndex skips the options that come before a command's name.
func commandIndex(args []string) int {
	for i := 0; i < len(args); i++ {
		if args[i] == "-c" || args[i] == "-C" {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return i
		}
	}
	return -1
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (f *firstBytes) Write(p []byte) (int, error) {
	*f = append(*f, p[:min(len(p), maxErrorBytes-len(*f))]...)
	return len(p), nil
}
