package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/intercept"
	"ambit/internal/proc/sandbox"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

type runInput struct {
	Argv        []string          `json:"argv,omitempty" jsonschema:"Preferred; no shell"`
	Script      string            `json:"script,omitempty" jsonschema:"Bash"`
	Cwd         string            `json:"cwd,omitempty" alias:"workdir working_dir working_directory directory dir"`
	Env         map[string]string `json:"env,omitempty"`
	Stdin       string            `json:"stdin,omitempty" alias:"input text chars"`
	TimeoutS    int               `json:"timeout_s,omitempty" alias:"timeout_seconds timeout_sec" jsonschema:"Default 120"`
	Background  bool              `json:"background,omitempty" alias:"run_in_background is_background" jsonschema:"For servers; all else ends with the call"`
	Terminal    bool              `json:"terminal,omitempty" alias:"tty pty interactive"`
	TerminalID  int               `json:"terminal_id,omitempty" alias:"id session_id"`
	Keys        string            `json:"keys,omitempty"`
	Network     bool              `json:"network,omitempty" jsonschema:"Only for non-HTTP, private hosts or background; asks"`
	Unsandboxed bool              `json:"unsandboxed,omitempty" jsonschema:"For git push etc.; asks"`
	Grants      []string          `json:"grants,omitempty"`
}

// plan is a checked command, ready to start.
type plan struct {
	// label is the command as the user knows it.
	label string
	path  string
	argv  []string
	dir   string
	env   []string
	stdin string
	// timeout is unlimited if zero.
	timeout time.Duration
	// stderr, if set, keeps that stream apart, and readable lists further paths outside the workspace.
	stderr   *output
	readable []string
	// wholeOutput, if set, is given a copy of the output, however long.
	wholeOutput io.Writer
	onStart     func(string, intercept.Started)
	// accepted is what the gate was shown that undo does not cover, if the command is scanned.
	accepted *change.Coverage
	// byHost lets it reach hosts through a proxy.
	byHost bool

	// grants are for this command alone.
	grants []sandbox.Grant

	// declared is what the gate was shown, if it has a terminal.
	declared tool.Command

	readOnly, background, network, unsandboxed, gitWritable bool
}

func (r *Runner) prepare(ctx context.Context, in runInput, readOnly bool) (*tool.Action, error) {
	if err := in.check(); err != nil {
		return nil, err
	}
	place, err := r.folder(in.Cwd)
	if err != nil {
		return nil, err
	}
	p := plan{
		dir: place.Abs, env: in.pairs(), stdin: in.Stdin, timeout: time.Duration(in.TimeoutS) * time.Second,
		background: in.Background || in.Terminal, network: in.Network, unsandboxed: in.Unsandboxed, byHost: !readOnly, readOnly: readOnly,
	}
	if p.timeout == 0 && !p.background {
		p.timeout = defaultTimeout
	}
	declared := &tool.Command{
		Env: p.env, Stdin: p.stdin, TimeoutSeconds: int(p.timeout.Seconds()),
		Background: p.background, Terminal: in.Terminal, Network: p.network, Unsandboxed: p.unsandboxed, ReadOnly: readOnly,
	}
	if p.dir != r.config.Workspace.Dir() {
		declared.Dir = place.Name()
	}
	if err := r.declarePrograms(in, &p, declared); err != nil {
		return nil, err
	}
	r.listing.start(ctx, r.config.Journal)
	warnings, err := r.declareLevel(ctx, declared)
	if err != nil {
		return nil, err
	}
	if err := r.checkGitRemovals(declared, p.dir); err != nil {
		return nil, err
	}
	effects := tool.Effects{Command: declared}
	effects.Warn(slices.Concat(warnings, r.restrictionWarnings(declared), r.hookWarnings(ctx, declared, p.dir))...)
	if err := r.declareGrants(in.Grants, &p, &effects); err != nil {
		return nil, err
	}
	if err := r.declareCoverage(ctx, &p, &effects); err != nil {
		return nil, err
	}
	if in.Terminal {
		p.declared = *declared
	}
	title, start := "Run ", r.runToEnd
	if p.background {
		title, start = "Start ", r.runInBackground
		if err := r.background.room(); err != nil {
			return nil, err
		}
	}
	return &tool.Action{
		Title:   title + p.label,
		Effects: effects,
		Run: func(ctx context.Context, invocation tool.Invocation) (tool.Result, error) {
			if now, err := r.folder(p.dir); err != nil || now.Abs != p.dir {
				return tool.Result{}, errors.New("cwd was moved or replaced after the command was approved, so it did not run. Check the folder and call again")
			}
			return start(ctx, invocation, p)
		},
	}, nil
}

func (in runInput) check() error {
	switch blank := strings.TrimSpace(in.Script) == ""; {
	case len(in.Argv) > 0 && !blank:
		return errors.New("give either argv or script, not both")
	case len(in.Argv) == 0 && blank:
		return errors.New(`give argv, as in ["go", "test", "./..."], or a script`)
	case in.TimeoutS < 0 || in.TimeoutS > int(maxTimeout.Seconds()):
		return fmt.Errorf("timeout_s must be from 1 to %d (%d minutes). Use background for anything longer", int(maxTimeout.Seconds()), int(maxTimeout.Minutes()))
	case len(in.Stdin) > maxStdin:
		return fmt.Errorf("stdin is over the limit of %d MB. Write it to a file and redirect from that", maxStdin>>20)
	}
	for name := range in.Env {
		if !syntax.ValidName(name) {
			return fmt.Errorf("%q is not the name of a variable: use letters, digits and _", name)
		}
	}
	words := slices.Concat(in.Argv, in.pairs(), []string{in.Script})
	for _, word := range words {
		if len(word) > maxArgument {
			return fmt.Errorf("an argument, variable or script is over the limit of %d KB. Pass it as stdin or in a file", maxArgument>>10)
		}
		if strings.ContainsRune(word, 0) {
			return errors.New("an argument, variable or script holds a NUL character, which no program can receive. Pass it as stdin")
		}
	}
	if slices.ContainsFunc(append(words, in.Stdin), redact.HasPlaceholder) {
		return errors.New("the command holds the placeholder of a masked secret, which is never filled in. Have the program read the secret from its file or variable; grants of file:PATH or env:NAME ask the user for that")
	}
	return in.checkTerminal()
}

func (in runInput) pairs() []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(in.Env)) {
		pairs = append(pairs, name+"="+in.Env[name])
	}
	return pairs
}

// declarePrograms resolves what would run, with the call's own PATH if it sets one.
func (r *Runner) declarePrograms(in runInput, p *plan, declared *tool.Command) error {
	env := proc.SetEnv(r.config.Sandbox.Environ(), p.env...)
	if len(in.Argv) > 0 {
		program, err := Resolve(in.Argv, p.dir, env)
		if err != nil {
			return err
		}
		declared.Argv, declared.Programs, declared.DynamicMsg = in.Argv, []tool.Program{program}, redirecting(p.env)
		declared.Dynamic = declared.DynamicMsg.Error()
		p.label, p.path, p.argv = brief(proc.Join(in.Argv)), program.Executable, in.Argv
		return nil
	}
	shell, err := r.shell()
	if err != nil {
		return err
	}
	// Models that learned from Windows files end their lines so, and a shell would take the CR for text.
	text := strings.ReplaceAll(in.Script, "\r\n", "\n")
	parsed, err := parseScript(text, shell, p.dir, env)
	if err != nil {
		return err
	}
	parsed.flag(redirecting(p.env))
	declared.Script, declared.Programs = text, parsed.programs
	declared.Dynamic, declared.DynamicMsg = parsed.dynamic.Error(), parsed.dynamic
	p.label, p.path, p.argv = brief(proc.EscapeInvisible(text)), shell, parsed.argv(text)
	return nil
}

// redirecting names the first variable that would have the shell or the loader
// run other code than the declared programs.
func redirecting(env []string) *msg.Message {
	for _, pair := range env {
		name, _, _ := strings.Cut(pair, "=")
		name = strings.ToUpper(name)
		if slices.Contains([]string{"PATH", "ENV", "SHELLOPTS", "CDPATH", "PS4", "EXECIGNORE", "POSIXLY_CORRECT", "GCONV_PATH"}, name) ||
			strings.HasPrefix(name, "BASH") || strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") {
			return msg.New("script.sets_path", "it sets {name}, which can change what runs", name)
		}
	}
	return nil
}

// brief makes one line of a command, for titles and records.
func brief(command string) string {
	const most = 160
	line, _, more := strings.Cut(strings.TrimSpace(command), "\n")
	if more {
		line += " …"
	}
	return truncate.End(line, most)
}

// declareLevel sets the level in force, and returns the promises that cannot be kept.
func (r *Runner) declareLevel(ctx context.Context, declared *tool.Command) ([]*msg.Message, error) {
	level, why, err := r.config.Sandbox.Level(ctx)
	if err != nil {
		return nil, err
	}
	var warnings []*msg.Message
	switch declared.Sandbox = level; {
	case declared.Unsandboxed:
		declared.Sandbox = tool.SandboxOff
		warnings = append(warnings, msg.New("warning.unsandboxed", "It runs with all your rights and your environment. Undo covers only the workspace."))
	case level == tool.SandboxOff:
		warnings = append(warnings, msg.New("warning.no_sandbox", "No sandbox ({cause}): it runs with all your rights, and undo covers only the workspace.", why))
	case level == tool.SandboxReduced:
		warnings = append(warnings, msg.New("warning.reduced_sandbox", "Reduced sandbox ({cause}): it may read the workspace's sensitive files, change .git and reach parts of the network.", why))
	}
	return warnings, nil
}
