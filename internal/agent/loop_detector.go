package agent

import (
	"crypto/sha256"
	"encoding/json"
	"errors"

	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

const (
	// allowedRepeats identical calls pass; the next is refused.
	allowedRepeats = 2
	// allowedFailures of one call pass while nothing else changes, however its results differ.
	allowedFailures = 10
	// maxRefusals with nothing changed in between end the run.
	maxRefusals = 3
)

var errRepeated = errors.New("Refused: you have made this identical call twice already and nothing has changed since, so it would end the same way. Use the earlier result, try something different (to wait for a change, loop in one command), or tell the user what blocks you. Repeating it will end the run.")

var errKeepsFailing = errors.New("Refused: this identical call keeps failing, and you have changed nothing in between. Change something first, try something different (to wait for a change, loop in one command), or tell the user what blocks you. Repeating it will end the run.")

type fingerprint [sha256.Size]byte

// loopDetector stops a model that repeats itself. Something has changed when a
// file has, when an action gives another result than last time, or when one
// succeeds that had not before: starting a server changes no file, yet makes a
// test worth another try.
type loopDetector struct {
	counts    map[fingerprint]int
	succeeded map[fingerprint]bool
	// results holds what each action gave when it last ran.
	results map[fingerprint]string
	// failures counts each action's failed runs since another changed a file or first succeeded.
	failures map[fingerprint]int
	refusals int
	refused  string
	// latest holds the id of the call that was last counted. A repeat is fair once its result no longer shows.
	latest    map[fingerprint]string
	hasResult func(call string) bool
}

func newLoopDetector(shows func(call string) bool) *loopDetector {
	return &loopDetector{
		counts: map[fingerprint]int{}, succeeded: map[fingerprint]bool{}, results: map[fingerprint]string{},
		failures: map[fingerprint]int{}, latest: map[fingerprint]string{}, hasResult: shows,
	}
}

// before judges a call that may change something.
func (d *loopDetector) before(call llm.Call) error {
	key := identify(call, "")
	if d.failures[key] >= allowedFailures {
		return d.refuse(call, errKeepsFailing)
	}
	return d.count(call, key)
}

// after notes what such a call did.
func (d *loopDetector) after(call llm.Call, result tool.Result) {
	key := identify(call, "")
	differs, failures := false, d.failures[key]
	if result.Fingerprint != "" {
		last, ran := d.results[key]
		d.results[key] = result.Fingerprint
		differs = ran && !sameResult(last, result.Fingerprint)
		failures++
	}
	changed := len(result.Changes) > 0 || !result.IsError && !d.succeeded[key]
	if changed {
		clear(d.failures)
	}
	delete(d.failures, key)
	if result.IsError {
		d.failures[key] = failures // a report that it writes itself is no reason to try again
	}
	if differs || changed {
		clear(d.counts)
		d.counts[key], d.refusals = 1, 0
	}
	d.succeeded[key] = d.succeeded[key] || !result.IsError
}

// afterRead judges a read by its result too, since the user may have changed what it reads.
func (d *loopDetector) afterRead(call llm.Call, result tool.Result) tool.Result {
	if result.Waiting || result.EndsRun {
		return result
	}
	if err := d.count(call, identify(call, result.Text)); err != nil {
		return failure(err)
	}
	return result
}

func (d *loopDetector) count(call llm.Call, key fingerprint) error {
	if d.counts[key] >= allowedRepeats && d.hasResult(d.latest[key]) {
		return d.refuse(call, errRepeated)
	}
	d.counts[key]++
	d.latest[key] = call.ID
	return nil
}

func (d *loopDetector) refuse(call llm.Call, reason error) error {
	d.refusals++
	d.refused = call.Name
	return reason
}

// stuck returns a LimitError if the model persists in a call that is refused.
func (d *loopDetector) stuck() error {
	if d.refusals < maxRefusals {
		return nil
	}
	return &LimitError{"repeating", msg.New("run.repeating", "the model kept repeating the same {tool} call with nothing changed in between", d.refused)}
}

// identify ignores spacing and the order of keys in the arguments.
func identify(call llm.Call, result string) fingerprint {
	var arguments any
	if json.Unmarshal([]byte(call.Arguments), &arguments) != nil {
		arguments = call.Arguments
	}
	encoded, _ := json.Marshal([]any{call.Name, arguments}) // it came from JSON
	return sha256.Sum256(append(encoded, result...))
}
