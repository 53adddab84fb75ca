// Package instance keeps one workbench to a data folder, and tells other
// processes where it is. The record holds no secret, and counts only while its
// writer holds an OS lock, so a crash leaves nothing to clean up.
package instance

import (
	"context"
	"encoding/json"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Record says where a workbench is.
type Record struct {
	// URL is where browsers go.
	URL       string         `json:"url"`
	Listening netip.AddrPort `json:"listening"`
}

// Claim returns the running workbench's record and a nil release. If none is
// running, it calls start with the record of the last one, if any; the caller is
// then the workbench until it calls release or ends.
func Claim(ctx context.Context, home string, start func(last Record) (Record, error)) (record Record, release func() error, err error) {
	// Holding the door throughout keeps others from reading the record before it is new.
	door := flock.New(filepath.Join(home, "locks", "workbench-door"))
	if _, err := door.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return record, nil, err
	}
	defer door.Close()
	path := filepath.Join(home, "workbench.json")
	content, unreadable := os.ReadFile(path)
	if unreadable == nil {
		unreadable = json.Unmarshal(content, &record)
	}
	seat := flock.New(filepath.Join(home, "locks", "workbench"))
	if free, err := seat.TryLock(); err != nil {
		return record, nil, err
	} else if !free && unreadable != nil {
		return record, nil, errors.Join(errors.New("a workbench is running, but its address is lost; stop it and start again"), unreadable)
	} else if !free {
		return record, nil, nil
	}
	if record, err = start(record); err == nil {
		content, _ = json.Marshal(record) // a string and an address always encode
		err = os.WriteFile(path, content, 0o600)
	}
	if err != nil {
		return record, nil, errors.Join(err, seat.Close())
	}
	return record, seat.Close, nil
}
