package server

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"

	"ambit/internal/app"
	"ambit/internal/change"
	"ambit/internal/egress"
	"ambit/internal/endpoint"
	"ambit/internal/extension"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/transfer"
	"ambit/internal/vault"
	"ambit/internal/workspace"
	"ambit/internal/workspace/attachment"
	"ambit/internal/workspace/git"
	"ambit/internal/worktree"
)

// explain gives an error from below its code.
func (s *Server) explain(ctx context.Context, err error) error {
	if known, ok := errors.AsType[*api.Error](err); ok {
		return known
	}
	if errors.Is(err, vault.ErrLocked) {
		return s.vaultRefused(ctx, err)
	}
	if unconfirmed, ok := errors.AsType[*change.NeedsConfirmation](err); ok {
		return api.Fail(api.NeedsConfirmation, msg.New("api.needs_confirmation", "nothing was undone, since some of the changes may be your own; confirm to undo them too")).With(api.Params{Paths: unconfirmed.Paths})
	}
	if large, ok := errors.AsType[attachment.TooLarge](err); ok {
		return tooLarge(err, large)
	}
	if code, name := codeOfNamed(err); code != "" {
		return api.Fail(code, err).With(api.Params{Name: name})
	}
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return overLimit(large.Limit)
	}
	return api.Fail(codeOf(err), err)
}

// codeOfNamed returns the code of an error that is about one file or folder, with its name.
func codeOfNamed(err error) (_ api.Code, name string) {
	if file, ok := errors.AsType[app.FileError](err); ok {
		switch {
		case errors.Is(err, workspace.ErrOutside):
			return api.OutsideWorkspace, file.Name
		case errors.Is(err, fs.ErrNotExist):
			return api.NotFound, file.Name
		}
		return api.UnreadableFile, file.Name
	}
	if file, ok := errors.AsType[app.SensitiveError](err); ok {
		return api.SensitiveFile, file.Name
	}
	if attached, ok := errors.AsType[app.AttachmentError](err); ok {
		return api.InvalidAttachment, attached.Name
	}
	if folder, ok := errors.AsType[app.FolderError](err); ok {
		return api.InvalidFolder, folder.Dir
	}
	if folder, ok := errors.AsType[app.UntrustedError](err); ok {
		return api.Untrusted, folder.Dir
	}
	return "", ""
}

func tooLarge(err error, large attachment.TooLarge) *api.Error {
	return api.Fail(api.TooLarge, err).With(api.Params{Name: large.Name, LimitMB: large.Limit >> 20})
}

func overLimit(limit int64) *api.Error {
	return api.Fail(api.TooLarge, msg.New("api.too_large", "the request is over the limit of {limit} MB", limit>>20)).With(api.Params{LimitMB: int(limit >> 20)})
}

func codeOf(err error) api.Code {
	for _, known := range []struct {
		cause error
		code  api.Code
	}{
		{store.ErrNotFound, api.NotFound},
		{store.ErrCursor, api.InvalidRequest},
		{store.ErrBusy, api.OpenElsewhere},
		{app.ErrRunning, api.Running},
		{app.ErrGoalsOwn, api.WrongState},
		{app.ErrQueueFull, api.Running},
		{app.ErrNoQuestion, api.NoQuestion},
		{app.ErrEmptyMessage, api.EmptyMessage},
		{session.ErrNoMessages, api.EmptyMessage},
		{app.ErrDiskFull, api.NoSpace},
		{app.ErrNoMessage, api.NotFound},
		{app.ErrNoCommands, api.NotFound},
		{app.ErrNoWorktree, api.NotFound},
		{app.ErrHasWorktree, api.WrongState},
		{app.ErrNestedWorktree, api.WrongState},
		{app.ErrNothingToKeep, api.WrongState},
		{worktree.ErrNoCommit, api.NoRepository},
		{change.ErrUnknownRun, api.NotFound},
		{change.ErrNothingToDo, api.NothingToRestore},
		{workspace.ErrOutside, api.OutsideWorkspace},
		{change.ErrStale, api.Stale},
		{extension.ErrUnknown, api.NotFound},
		{extension.ErrExists, api.Exists},
		{extension.ErrInvalid, api.InvalidExtension},
		{extension.ErrCommand, api.InvalidCommand},
		{git.ErrNoRepo, api.NoRepository},
		{transfer.ErrBadExport, api.InvalidImport},
		{vault.ErrDamaged, api.VaultDamaged},
		{vault.ErrNotFound, api.InvalidProvider},
		{vault.ErrOrigin, api.InvalidProvider},
		{llm.ErrUnauthorized, api.KeyRefused},
	} {
		if errors.Is(err, known.cause) {
			return known.code
		}
	}
	switch {
	case store.IsFull(err):
		return api.NoSpace
	case errors.As(err, new(endpoint.ChoiceError)):
		return api.InvalidProvider
	case errors.As(err, new(*egress.RelayError)):
		return api.RelayFailed
	case errors.As(err, new(endpoint.ListingError)):
		return api.ProviderFailed
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded):
		return api.Timeout
	}
	return api.Internal
}

// withCode gives a code to an error whose cause has none of its own.
func withCode(code api.Code, err error) error {
	if err == nil || codeOf(err) != api.Internal {
		return err
	}
	return api.Fail(code, err)
}

// badChoice gives a wrong choice of endpoint the code that it has in one place.
func badChoice(code api.Code, err error) error {
	if errors.As(err, new(endpoint.ChoiceError)) {
		return api.Fail(code, err)
	}
	return err
}

// missing says what was not found.
func missing(what string, err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return api.Fail(api.NotFound, msg.New("api.no_such", "there is no such {what}", what))
	}
	return err
}
