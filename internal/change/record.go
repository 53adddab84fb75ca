package change

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"ambit/internal/change/blob"
	"ambit/internal/change/durable"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
)

// How says in what way a change was made.
type How string

// The values of How. They are stored.
const (
	ByEdit           How = "edit"
	DuringCommand    How = "command"
	DuringBackground How = "background"
	FoundAfterCrash  How = "crash"
	// intercepted is only for the marker of a command that has a recorder. Its steps are DuringCommand.
	intercepted How = "intercepted"
	byUndo      How = "undo"
	byRedo      How = "redo"
)

// Label is How in words for the user.
func (h How) Label() *msg.Message {
	switch h {
	case DuringCommand:
		return msg.New("changes.during_command", "changed during a command")
	case DuringBackground:
		return msg.New("changes.during_background", "changed while a background command ran")
	case FoundAfterCrash:
		return msg.New("changes.after_crash", "found changed after a crash")
	}
	return msg.New("changes.edited", "edited")
}

// verb names byUndo or byRedo in a message.
func (h How) verb() *msg.Message {
	if h == byRedo {
		return msg.New("undo.redo", "redo")
	}
	return msg.New("undo.undo", "undo")
}

// mayBeUsers says that the user is as likely as the command to have made the change.
func (h How) mayBeUsers() bool { return h == DuringBackground || h == FoundAfterCrash }

// step is one record of the journal. It is stored with gob, which, unlike
// JSON, keeps file names that are not UTF-8.
type step struct {
	// Seq orders steps. It is the time in nanoseconds, unless the clock went back.
	Seq int64
	// Began is the Seq at which the step's command began, or else its own.
	Began int64
	// Started is set if the command was handed over to a later run or message. It is Began of the command's first steps.
	Started int64
	How     How
	Origin  Origin
	// Label names the command.
	Label string
	// Head is the commit that was checked out when the run first wrote.
	Head    string
	Entries []entry
	// Git is what the step did to repositories.
	Git []gitEntry
	// Gaps names what is known to have changed but was not saved.
	Gaps []string
	// GapsMsg is Gaps with their codes, as JSON.
	GapsMsg []byte
	// GapPaths holds the path of every gap, of which Gaps names only a few.
	GapPaths []string
	// Destroyed names some of the gaps at which content is gone for good.
	Destroyed []string
	// Partial says that an undo or redo was of named files only.
	Partial bool
	// Since, if set, says that an undo was only of the steps that began after it.
	Since Position
	// Folders, if set, counts the folders in which the same edit has a step.
	Folders int
	// Unconfined says that the command ran without a sandbox.
	Unconfined bool
	// Intercepted says that the step holds only the command's own changes.
	Intercepted bool
}

// started is when the step's command itself began.
func (s *step) started() int64 { return cmp.Or(s.Started, s.Began) }

func (s *step) setGaps(gaps []*msg.Message) {
	if len(gaps) > 0 {
		s.Gaps = msg.Texts(gaps)
		s.GapsMsg, _ = json.Marshal(gaps) // they hold only strings and numbers
	}
}

func (s *step) gaps() (gaps []*msg.Message) {
	if json.Unmarshal(s.GapsMsg, &gaps) != nil || len(gaps) != len(s.Gaps) {
		return msg.Plains(s.Gaps)
	}
	for i, text := range s.Gaps {
		gaps[i].Text = text // JSON does not keep a name that is not UTF-8
	}
	return gaps
}

type entry struct {
	Path          string
	Before, After swap.State
	// Generated is the folder of installed packages or the cache in which a command changed the path, if it did.
	Generated string
	// InPlace says that the file was updated, as a database is, and not written anew.
	InPlace bool
	// Noted, if set, is when an intercepted command found Before. Other steps may have come between that and this one.
	Noted int64
}

// stepName is what a step's file name tells without the file being read.
type stepName struct {
	seq, began int64
	run        string
	how        How
}

func runKey(run string) string {
	sum := sha256.Sum256([]byte(run))
	return fmt.Sprintf("%x", sum[:10])
}

func (s *step) name() stepName { return stepName{s.Seq, s.Began, runKey(s.Origin.Run), s.How} }

func (n stepName) String() string {
	return fmt.Sprintf("%019d-%019d-%s.%s", n.seq, n.began, n.run, n.how)
}

func parseStepName(file string) (stepName, bool) {
	stem, how, _ := strings.Cut(file, ".")
	parts := strings.Split(stem, "-")
	if len(parts) != 3 {
		return stepName{}, false
	}
	seq, _ := strconv.ParseInt(parts[0], 10, 64)
	began, _ := strconv.ParseInt(parts[1], 10, 64)
	name := stepName{seq, began, parts[2], How(how)}
	return name, name.String() == file
}

// The folders of a dataDir that hold steps.
const (
	// doneSteps have taken effect.
	doneSteps = "steps"
	// openSteps are being written to the workspace.
	openSteps = "writing"
	// runningSteps stand for commands that have begun, and have no entries.
	runningSteps = "running"
	// substitutions name the paths that hold something else for a while, and are to be put back.
	substitutions = "substituted"
)

// dataDir is the folder that holds one workspace's data.
type dataDir struct {
	dir   string
	blobs *blob.Store
}

func openDataDir(dir string) dataDir { return dataDir{dir, blob.Open(dir)} }

func (d dataDir) path(name string) string { return filepath.Join(d.dir, name) }

func (d dataDir) stepPath(folder string, name stepName) string {
	return filepath.Join(d.dir, folder, name.String())
}

func (d dataDir) prepare() error {
	for _, folder := range []string{doneSteps, openSteps, runningSteps, substitutions} {
		if err := os.MkdirAll(d.path(folder), 0o700); err != nil {
			return err
		}
	}
	return d.blobs.Prepare()
}

// list returns a folder's steps, oldest first.
func (d dataDir) list(folder string) ([]stepName, error) {
	files, err := os.ReadDir(d.path(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []stepName
	for _, file := range files {
		if name, ok := parseStepName(file.Name()); ok {
			names = append(names, name)
		}
	}
	return names, nil
}

func (d dataDir) read(folder string, name stepName) (*step, error) {
	var loaded step
	err := durable.Read(d.stepPath(folder, name), func(r *bufio.Reader) error { return gob.NewDecoder(r).Decode(&loaded) })
	return &loaded, err
}

// write has a step on the disk, under its name, once the Round is over.
func (d dataDir) write(round *durable.SyncGroup, folder string, st *step) error {
	err := round.Write(d.stepPath(folder, st.name()), func(w *bufio.Writer) error { return gob.NewEncoder(w).Encode(st) })
	round.Folder(os.Open, d.path(folder))
	return err
}

// commit moves an open step among the done ones.
func (d dataDir) commit(name stepName) error {
	if err := d.blobs.Charge(fileCost(d.stepPath(openSteps, name))); err != nil {
		return err
	}
	return os.Rename(d.stepPath(openSteps, name), d.stepPath(doneSteps, name))
}

func fileCost(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return blob.Cost(info.Size())
}
