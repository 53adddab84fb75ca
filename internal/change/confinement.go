package change

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/proc/sandbox"
	"ambit/internal/workspace"
)

// confinement is what a confined command may not leave behind. It is stored
// beside the command's marker, for whichever process holds the write lock when it is needed.
type confinement struct {
	Watchlist sandbox.Watchlist
	// Tainted says that new control files are forbidden too.
	Tainted bool `json:"Marked"`
	// ControlFiles and Repositories were there before it, or were made by an unsandboxed command.
	ControlFiles []string `json:"Steering"`
	Repositories []string
	// Unlisted and Locked are the folders that could not be seen into before it.
	Unlisted, Locked []string
	// Spared lists the new repositories that the user has been told were left in place.
	Spared []string
}

// QuarantineError is the error of an unsandboxed command that is held back, once, so that
// the user first learns what appeared under a background command.
type QuarantineError []*msg.Message

func (e QuarantineError) Error() string {
	return strings.Join(msg.Texts(e), ". ") + ". Tell the user, and call again if the command is still wanted"
}

// EnterSandbox says that the command is about to start in a sandbox. What it plants
// is then quarantined when it ends, before any unsandboxed command, and after a crash.
func (c *Checkpoint) EnterSandbox(list sandbox.Watchlist, tainted bool) error {
	rules := &confinement{Watchlist: list, Tainted: tainted, Repositories: c.tree.Repositories(), Unlisted: c.tree.unlisted, Locked: c.tree.locked}
	for _, entry := range c.tree.ControlFiles {
		rules.ControlFiles = append(rules.ControlFiles, entry.Path)
	}
	return c.journal.data.writeConfinement(c.marker.name(), rules)
}

func (d dataDir) confinementPath(marker stepName) string {
	return filepath.Join(d.path(runningSteps), fmt.Sprint("confined.", marker.seq))
}

// writeConfinement does not wait for the disk, which every command would pay for.
func (d dataDir) writeConfinement(marker stepName, rules *confinement) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(rules); err != nil {
		return err
	}
	path := d.confinementPath(marker)
	if err := os.WriteFile(path+".new", encoded.Bytes(), 0o600); err != nil {
		return errors.Join(err, os.Remove(path+".new"))
	}
	return os.Rename(path+".new", path)
}

// confinement returns nil for a command that was not confined.
func (d dataDir) confinement(marker stepName) *confinement {
	var rules confinement
	if encoded, err := os.ReadFile(d.confinementPath(marker)); err != nil || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&rules) != nil {
		return nil
	}
	return &rules
}

// review records what has changed under a scanned command, quarantines what it planted,
// and records that too. It returns all the command's steps, and warnings even with an error.
func (w *writeLock) review(ctx context.Context, marker *step, how How) (steps []*step, warnings []*msg.Message, err error) {
	last, err := w.recordDifferences(ctx, marker, how, nil)
	if err == nil && marker.How == DuringBackground {
		steps, err = w.data.commandSteps(marker.Began)
	} else if err == nil {
		steps = []*step{last}
	}
	warnings, moved := w.quarantine(ctx, marker, scannedAuthorship(marker, append(w.data.earlierSteps(marker), steps...), how.mayBeUsers()))
	if err != nil || len(moved) == 0 {
		return steps, warnings, err
	}
	removal, err := w.recordDifferences(ctx, marker, how, nil)
	if err != nil {
		return steps, warnings, err
	}
	return append(steps, removal), warnings, nil
}

// QuarantineTainted takes away what running commands of tainted conversations have planted, so that no run
// obeys it, and returns what to tell the user. Without such a command it takes no lock.
func (f Folders) QuarantineTainted(ctx context.Context) (warnings []*msg.Message, _ error) {
	for _, j := range f {
		planted, err := j.quarantineTainted(ctx)
		if warnings = append(warnings, j.placed(planted)...); err != nil {
			return warnings, err
		}
	}
	return warnings, nil
}

// MayBePlanted says that a control file is newer than a tainted conversation's command that is still running.
// That command can create it again as often as it is quarantined, but cannot change one that it found.
func (f Folders) MayBePlanted(name string) bool {
	j, rel, err := f.holding(name)
	if err != nil || !workspace.IsControlFile(rel) {
		return false
	}
	running, err := j.data.list(runningSteps)
	return err != nil || slices.ContainsFunc(running, func(marker stepName) bool {
		rules := j.data.confinement(marker)
		return rules != nil && rules.Tainted && !named(rules.ControlFiles, rel)
	})
}

func (j *Journal) quarantineTainted(ctx context.Context) ([]*msg.Message, error) {
	tainted := func(rules *confinement) bool { return rules != nil && rules.Tainted }
	names, err := j.data.list(runningSteps)
	if !slices.ContainsFunc(names, func(name stepName) bool { return tainted(j.data.confinement(name)) }) {
		return nil, err
	}
	j.flushCommands(ctx, sourcePaths)
	w, err := j.acquireLock(ctx, "", nil)
	if err != nil {
		return nil, err
	}
	defer w.release()
	return w.reviewRunning(ctx, tainted)
}

// quarantineRunning reviews all the confined commands that are still running, and returns QuarantineError if there is anything to tell.
func (w *writeLock) quarantineRunning(ctx context.Context) error {
	planted, err := w.reviewRunning(ctx, func(rules *confinement) bool { return rules != nil })
	for _, warning := range planted {
		w.progress(warning)
	}
	if len(planted) > 0 {
		return errors.Join(QuarantineError(planted), err)
	}
	return err
}

// reviewRunning reviews the chosen commands that are still running, newest first as changes are credited.
func (w *writeLock) reviewRunning(ctx context.Context, chosen func(*confinement) bool) (planted []*msg.Message, _ error) {
	names, err := w.data.list(runningSteps)
	for i := len(names) - 1; i >= 0 && err == nil; i-- {
		var marker *step
		if marker, err = w.data.read(runningSteps, names[i]); err == nil && chosen(w.data.confinement(names[i])) {
			var warnings []*msg.Message
			if marker.How == intercepted {
				warnings, err = w.reviewIntercepted(ctx, marker)
			} else {
				_, warnings, err = w.review(ctx, marker, DuringBackground)
			}
			planted = append(planted, warnings...)
		} else if w.data.isDropped(names[i]) {
			err = nil
		}
	}
	return planted, err
}

// acceptRepositoriesSince keeps background commands from being blamed for the repositories that an unsandboxed command made.
func (w *writeLock) acceptRepositoriesSince(ctx context.Context, before Tree) error {
	now, err := w.Tree(ctx)
	if err != nil {
		return err
	}
	names, err := w.data.list(runningSteps)
	for _, name := range names {
		if rules := w.data.confinement(name); rules != nil {
			rules.Repositories = append(rules.Repositories, without(now.Repositories(), before.Repositories())...)
			err = errors.Join(err, w.data.writeConfinement(name, rules))
		}
	}
	return err
}
