package change

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// logRecord has one field set.
type logRecord struct {
	// Original corrects any earlier one with its Number.
	Original *original
	MovedIn  string
	Flushed  *flushed
}

// flushed says that some originals need no recovery. It is written before their step, and holds once that is done.
type flushed struct {
	// Step is a Seq, or 0 if none of the paths had changed.
	Step    int64
	Numbers []int
}

// commandLog is what lets another process finish an intercepted command's record after a kill. It is not synced.
type commandLog struct {
	mutex   sync.Mutex
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
	count   int
	// err is the first failure. Nothing is written after it.
	err error
}

const logFile = "log"

func (d dataDir) commandPath(marker stepName) string {
	return filepath.Join(d.path(runningSteps), fmt.Sprint("command.", marker.seq))
}

// openLog begins the log. A command that changes nothing never needs one.
func (r *recorder) openLog() *commandLog {
	if r.log != nil {
		return r.log
	}
	r.log = &commandLog{}
	if r.log.err = os.Mkdir(r.dir, 0o700); r.log.err == nil {
		r.log.file, r.log.err = os.OpenFile(filepath.Join(r.dir, logFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	r.log.buffer = bufio.NewWriter(r.log.file)
	r.log.encoder = gob.NewEncoder(r.log.buffer)
	return r.log
}

func (l *commandLog) add(o *original) {
	l.count++ // under the recorder's mutex
	o.Number = l.count
	l.write(logRecord{Original: o})
}

func (l *commandLog) write(record logRecord) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.err == nil && l.encoder != nil {
		l.err = l.encoder.Encode(record)
	}
}

func (l *commandLog) flush() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.err == nil && l.buffer != nil {
		l.err = l.buffer.Flush()
	}
	return l.err
}

// readLog returns a command's log, up to any record that a crash cut short.
func (d dataDir) readLog(marker stepName) (records []logRecord) {
	file, err := os.Open(filepath.Join(d.commandPath(marker), logFile))
	if err != nil {
		return nil
	}
	defer file.Close()
	for log := gob.NewDecoder(file); ; {
		var record logRecord
		if log.Decode(&record) != nil {
			return records
		}
		records = append(records, record)
	}
}

// resumeRecorder returns the recorder of a command whose process is gone, with what it had not flushed.
// It writes no log, since the marker goes once its one step is done.
func (j *Journal) resumeRecorder(ctx context.Context, marker *step, done []*step) *recorder {
	r := j.newRecorder(ctx, marker)
	r.log = &commandLog{}
	records, isFlushed := j.data.readLog(marker.name()), map[int]bool{}
	for _, record := range records {
		f := record.Flushed
		if f != nil && (f.Step == 0 || slices.ContainsFunc(done, func(st *step) bool { return st.Seq == f.Step })) {
			for _, number := range f.Numbers {
				isFlushed[number] = true
			}
		}
	}
	for _, record := range records {
		if o := record.Original; o != nil && !isFlushed[o.Number] {
			if first := r.pending[o.Path]; first == nil || first.Number == o.Number {
				r.pending[o.Path] = &pendingPath{original: *o, updated: true}
			} else if o.stamp() == first.stamp() && r.hasCopy(o) {
				first.Number = o.Number // a flush that was cut short may have dropped the first copy
			}
		} else if record.MovedIn != "" {
			r.movedIn = append(r.movedIn, record.MovedIn)
		}
	}
	return r
}
