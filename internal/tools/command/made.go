package command

import (
	"path/filepath"
	"slices"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/proc/intercept"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/dotenv"
)

// beforeChange passes a call on to undo, and notes a sensitive file that it is about to write.
func (e *execution) beforeChange(call intercept.Call) error {
	path := call.Path
	switch call.Op {
	case intercept.Rename:
		path = call.To
	case intercept.Write, intercept.Append, intercept.Create:
	default:
		path = ""
	}
	e.noteAbove(path)
	if path != "" && workspace.Sensitive(filepath.Base(path)) && !change.InPackageFolder(path) {
		e.secrets.written.first(path)
	}
	if err := e.checkpoint.BeforeChange(call); err != nil {
		return err
	}
	return e.removals.before(call)
}

// noteMade lets later commands use the sensitive files that this one has made, such as a test's keys.
func (r *Runner) noteMade(e *execution, fetched bool) []*msg.Message {
	written := slices.DeleteFunc(e.secrets.written.list(), func(path string) bool {
		return e.process.Access(path) != sandbox.Writable || slices.ContainsFunc(e.secrets.readable, func(users string) bool { return workspace.Under(path, users) })
	})
	if len(written) == 0 {
		return nil
	}
	// What a command fetched may be a real credential, and while one runs in the background the user fills files in.
	trusted := e.level == tool.SandboxFull && !e.outside() && !fetched && !e.background
	granted := len(e.profile.Values(sandbox.GrantFile))+len(e.profile.Values(sandbox.GrantEnv)) > 0
	warnings := r.copiedPlaceholders(written)
	err := r.secrets.record.NoteMade(written, func(path string, content []byte) bool {
		// With a granted secret, it may have copied that or fetched more.
		return !trusted || granted && (dotenv.IsFile(path) || r.config.Masker.HoldsAdded(string(content)))
	})
	if err != nil {
		warnings = append(warnings, msg.Of(err))
	}
	return warnings
}
