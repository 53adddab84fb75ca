package ondevice

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"ambit/internal/msg"
	"ambit/internal/ondevice/gguf"
	"ambit/internal/ondevice/hub"
)

// reserve is the disk space that a download leaves free, so that conversations can still be saved.
const reserve = 256 << 20

// State says how far a download is.
type State string

// The values of State.
const (
	Downloading State = "downloading"
	Verifying   State = "verifying"
	// Paused: part of it is here, and this process is not fetching the rest.
	Paused State = "paused"
	Failed State = "failed"
	Done   State = "done"
)

// Download is a model on its way.
type Download struct {
	Name     string
	Source   hub.File
	State    State
	Received int64
	// Err is set if it Failed.
	Err error
}

// Plan works out what a name from the catalogue, of an unfinished download or
// on the hub means. Only the last takes a request. The State is Done or Paused.
func (l *Library) Plan(ctx context.Context, text string) (Download, error) {
	text = strings.TrimSpace(text)
	if name, ok := l.lookUp(text); ok && strings.EqualFold(name, text) {
		if _, there := l.installed(name); there || l.record(name).Source.Repo != "" {
			return l.stateOnDisk(name, l.record(name).Source), nil
		}
	}
	if source, ok := l.attempted(text); ok {
		return l.stateOnDisk(text, source), nil
	}
	if entry, ok := listing(text); ok {
		return l.stateOnDisk(entry.Name, entry.File), nil
	}
	// A path looks like OWNER/REPO/FILE, and is none of the hub's business.
	if strings.EqualFold(filepath.Ext(text), modelExt) && (filepath.IsAbs(text) || exists(text)) {
		return Download{}, refuse(msg.New("device.is_path", "{path} is a path on this device, so there is nothing to download. Add it as a file: `ambit models add FILE`", text))
	}
	ref, err := l.Hub.Parse(text)
	if err != nil {
		return Download{}, err
	}
	file, err := l.Hub.Resolve(ctx, ref)
	if err != nil {
		return Download{}, err
	}
	for _, entry := range entries() {
		if entry.SHA256 == file.SHA256 {
			return l.stateOnDisk(entry.Name, file), nil
		}
	}
	return l.stateOnDisk(l.nameFor(path.Base(file.Path), func(name string) bool { return l.record(name).Source.SHA256 == file.SHA256 }), file), nil
}

// stateOnDisk says what the disk holds of a download.
func (l *Library) stateOnDisk(name string, source hub.File) Download {
	d := Download{Name: name, Source: source, State: Paused}
	if _, ok := l.installed(name); ok {
		d.State, d.Received = Done, source.Size
	} else if info, err := os.Stat(l.file(name, partExt)); err == nil {
		d.Received = info.Size()
	}
	return d
}

// Pull carries out a plan, from where an earlier try stopped. It calls progress often.
func (l *Library) Pull(ctx context.Context, plan Download, progress func(Download)) (Model, error) {
	if plan.State != Done {
		p, err := l.begin(plan)
		if err != nil {
			return Model{}, err
		}
		if err := p.run(ctx, progress); err != nil {
			return Model{}, err
		}
	}
	return l.Find(plan.Name)
}

// pull is a download that holds its name's lock.
type pull struct {
	Download
	library  *Library
	unlock   func() error
	progress func(Download)
}

// begin claims a download's name and checks that there is room for it. The caller must run it.
func (l *Library) begin(plan Download) (*pull, error) {
	lock, err := l.lock(plan.Name)
	if err != nil {
		return nil, err
	}
	p := &pull{Download: l.stateOnDisk(plan.Name, plan.Source), library: l, unlock: lock.Close}
	if err := p.prepare(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return p, nil
}

func (p *pull) prepare() error {
	l := p.library
	recorded := l.record(p.Name).Source.SHA256
	switch {
	case recorded != "" && recorded != p.Source.SHA256:
		return refuse(msg.New("device.name_taken", "another model has taken the name {name}. Try again, or remove that one", p.Name))
	case p.State == Done:
		return nil
	case recorded == "" || p.Received > p.Source.Size:
		if err := l.erase(p.Name, partExt); err != nil {
			return err
		}
		p.Received = 0
	}
	p.State = Downloading
	if err := p.checkSpace(); err != nil || recorded != "" {
		return err
	}
	return l.saveRecord(p.Name, record{Source: p.Source})
}

func (p *pull) checkSpace() error {
	free, err := p.library.FreeSpace(p.library.Dir)
	if missing := p.Source.Size - p.Received; err == nil && missing > 0 && free-reserve < missing { // a disk that does not say gets its chance
		return msg.New("device.needs_space", "{cause} for {name}: it needs {size} more and {spare} to spare, and {folder} has {free} free. Make room, or choose a smaller model", ErrNoSpace, p.Name, Size(missing), Size(reserve), p.library.Dir, Size(free))
	}
	return nil
}

// Size formats a number of bytes.
func Size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

func (p *pull) run(ctx context.Context, progress func(Download)) error {
	defer p.unlock() //nolint:errcheck // the lock ends with the process in any case
	if p.State == Done {
		return nil
	}
	l := p.library
	p.progress = progress
	part, err := os.OpenFile(l.file(p.Name, partExt), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err = p.fill(ctx, part); err == nil {
		err = p.verify(ctx, part)
	}
	err = cmp.Or(err, part.Close())
	switch {
	case err == nil:
		return os.Rename(part.Name(), l.file(p.Name, modelExt))
	case p.Received == 0:
		return errors.Join(cmp.Or(ctx.Err(), err), l.erase(p.Name, partExt, recordExt))
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return msg.New("device.partly_downloaded", "{cause}. {received} of {size} is kept, and downloading {name} again goes on from there", err, Size(p.Received), Size(p.Source.Size), p.Name)
}

// fill fetches what is missing. After a break it goes on for as long as each try gets further.
func (p *pull) fill(ctx context.Context, part *os.File) error {
	for p.progress(p.Download); p.Received < p.Source.Size; {
		before := p.Received
		err := p.fetch(ctx, part)
		if err != nil && !errors.Is(err, hub.ErrInterrupted) {
			return err
		}
		if p.Received <= before {
			return hub.ErrInterrupted
		}
	}
	return nil
}

func (p *pull) fetch(ctx context.Context, part *os.File) error {
	body, start, err := p.library.Hub.Fetch(ctx, p.Source, p.Received)
	if err != nil {
		return err
	}
	defer body.Close()
	p.Received = start
	if err := part.Truncate(start); err != nil {
		return err
	}
	checkEvery := min(64<<20, p.Source.Size/4+1) // others may be filling the disk too
	_, err = io.Copy(writerFunc(func(data []byte) (int, error) {
		n, err := part.WriteAt(data, p.Received)
		p.Received += int64(n)
		p.progress(p.Download)
		if err != nil || p.Received%checkEvery < int64(n) {
			err = cmp.Or(p.checkSpace(), err)
		}
		return n, err
	}), io.LimitReader(body, p.Source.Size-start))
	return err
}

// verify reads back what is on the disk. If that is of no use, nothing counts as received.
func (p *pull) verify(ctx context.Context, part *os.File) error {
	p.State = Verifying
	p.progress(p.Download)
	if err := part.Sync(); err != nil {
		return err
	}
	sum := sha256.New()
	_, err := io.Copy(writerFunc(func(data []byte) (int, error) {
		sum.Write(data)
		return len(data), ctx.Err()
	}), part)
	if err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != p.Source.SHA256 {
		p.Received = 0
		again := p.Name
		if _, listed := listing(p.Name); !listed { // its name goes with it
			again = p.Source.Repo + "/" + p.Source.Path
		}
		return msg.New("device.checksum", "what arrived of {name} does not have the hub's SHA-256, so it was deleted. Download {source} again", p.Name, again)
	}
	if _, err := gguf.Read(part.Name()); err != nil {
		p.Received = 0
		return refuse(msg.New("device.deleted", "{path} was deleted: {cause}", p.Source.Path, err))
	}
	return nil
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(data []byte) (int, error) { return w(data) }
