package change

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"

	"ambit/internal/change/durable"
)

// Forget takes a conversation's ID, its runs' titles and its commands' labels out of the
// records of every workspace. The runs can still be undone. dir is as in Config.
func Forget(dir, conversation string) error {
	j := &Journal{dir: dir}
	if stated, err := j.checkFormat(); !stated || err != nil {
		return err
	}
	dirs, err := j.dataDirs()
	for _, d := range dirs {
		err = errors.Join(err, d.forget(conversation))
	}
	return err
}

// forget does not wait for the write lock, which a long command may hold. Its holder has
// recovered already, so only done steps can be the conversation's, and nobody writes to those.
func (d dataDir) forget(conversation string) error {
	folders := []string{doneSteps}
	if lock, _ := d.tryLock(); lock != nil {
		defer lock.Close()
		folders = append(folders, openSteps, runningSteps)
	}
	for _, folder := range folders {
		names, err := d.list(folder)
		for i := 0; i < len(names) && err == nil; i++ {
			err = d.forgetStep(folder, names[i], conversation)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// forgetStep replaces the step's file in one rename, so that a reader or a crash finds it whole.
func (d dataDir) forgetStep(folder string, name stepName, conversation string) error {
	st, err := d.read(folder, name)
	if isDamage(err) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || st.Origin.Conversation != conversation {
		return err
	}
	st.Origin.Conversation, st.Origin.Title = "", ""
	if st.Label != "" {
		st.Label = "a deleted conversation's command"
	}
	temp := d.path("forgetting-" + name.String())
	written := durable.NewSyncGroup()
	err = written.Write(temp, func(w *bufio.Writer) error { return gob.NewEncoder(w).Encode(st) })
	if err := errors.Join(err, written.Wait()); err != nil {
		return err
	}
	return os.Rename(temp, d.stepPath(folder, name))
}
