package session

import "sync"

// heldOutput keeps a running action's live output back while the user is asked, so that it does not bury the question.
type heldOutput struct {
	mutex   sync.Mutex
	holding bool
	waiting []func()
}

// wrap returns an output that waits its turn.
func (h *heldOutput) wrap(output func(string)) func(string) {
	return func(text string) {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		if h.holding {
			h.waiting = append(h.waiting, func() { output(text) })
		} else {
			output(text)
		}
	}
}

// hold lasts until release is called. Holds must not overlap.
func (h *heldOutput) hold() (release func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.holding = true
	return func() {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		for _, show := range h.waiting {
			show()
		}
		h.holding, h.waiting = false, nil
	}
}
