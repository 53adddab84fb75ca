package session

import (
	"context"

	"ambit/internal/event"
)

func (d *desk) backgroundOutput(command int) (string, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if output, kept := d.outputs[command]; kept {
		return output, nil
	}
	if d.bench == nil {
		return "", ErrNoCommands
	}
	return d.bench.BackgroundOutput(command)
}

func (d *desk) stopBackground(command int) error {
	d.mutex.Lock()
	bench := d.bench
	d.mutex.Unlock()
	if bench == nil {
		return ErrNoCommands
	}
	err := bench.StopBackground(command) // may take a while, so without the lock
	return d.change(func() error { return err })
}

func (d *desk) forward(ctx context.Context, port int) (event.Forward, error) {
	forward := event.Forward{Port: port}
	err := d.change(func() (err error) {
		if d.bench == nil {
			return ErrNoCommands
		}
		if forward.URL, err = d.bench.Forward(ctx, port); err == nil {
			d.forwards = appendNew(d.forwards, forward)
		}
		return err
	})
	return forward, err
}
