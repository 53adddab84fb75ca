package browser

import (
	"context"
	_ "embed" // for the script
	"encoding/json"
	"errors"
	"strings"
)

// pageScript runs in a world of its own, where the page's scripts can neither see nor change it.
//
//go:embed page.js
var pageScript string

// frame is a document in a tab.
type frame struct {
	tab *tab
	id  string
	// owner is the element that holds it; nil for the top one.
	owner *reference
}

// reference is an element that a snapshot has named.
type reference struct {
	frame       *frame
	number      int
	description string
}

type point struct{ X, Y float64 }

func (t *tab) top() *frame { return &frame{tab: t, id: t.id} }

// evaluate calls a function of pageScript. What that throws is a sentence for the model.
func (f *frame) evaluate(ctx context.Context, byValue bool, function string, arguments ...any) (remoteObject, error) {
	var world struct{ ExecutionContextID int }
	if err := f.tab.call(ctx, "Page.createIsolatedWorld", params{"frameId": f.id, "worldName": "ambit"}, &world); err != nil {
		return remoteObject{}, err
	}
	encoded, _ := json.Marshal(append([]any{}, arguments...)) // they are plain values
	var evaluated struct {
		Result           remoteObject
		ExceptionDetails *exception
	}
	err := f.tab.call(ctx, "Runtime.evaluate", params{
		"expression": "(globalThis[Symbol.for('ambit')] ??= (() => {\n" + pageScript + "\n})())." + function + "(..." + string(encoded) + ")",
		"contextId":  world.ExecutionContextID, "returnByValue": byValue, "awaitPromise": true,
	}, &evaluated)
	if thrown := evaluated.ExceptionDetails; err == nil && thrown != nil {
		text, _, _ := strings.Cut(thrown.Exception.String(), "\n    at ")
		err = errors.New(f.tab.chrome.log.clean(strings.TrimPrefix(text, "Error: ")))
	}
	return evaluated.Result, err
}

// run is evaluate for a result that is decoded, unless result is nil.
func (f *frame) run(ctx context.Context, result any, function string, arguments ...any) error {
	object, err := f.evaluate(ctx, true, function, arguments...)
	if err != nil || result == nil {
		return err
	}
	return json.Unmarshal(object.Value, result)
}

// run calls a function that takes the element first.
func (r *reference) run(ctx context.Context, result any, function string, arguments ...any) error {
	return r.frame.run(ctx, result, function, append([]any{r.number}, arguments...)...)
}

// content returns the frame that the element holds.
func (r *reference) content(ctx context.Context) (*frame, error) {
	element, err := r.frame.evaluate(ctx, false, "element", r.number)
	if err != nil {
		return nil, err
	}
	var described struct{ Node struct{ FrameID string } }
	err = r.frame.tab.call(ctx, "DOM.describeNode", params{"objectId": element.ObjectID}, &described)
	return &frame{tab: r.frame.tab, id: described.Node.FrameID, owner: r}, err
}

// origin returns where the frame's top left corner is in the window.
func (f *frame) origin(ctx context.Context) (at point, _ error) {
	for owner := f.owner; owner != nil; owner = owner.frame.owner {
		var offset point
		if err := owner.run(ctx, &offset, "origin"); err != nil {
			return at, err
		}
		at = point{at.X + offset.X, at.Y + offset.Y}
	}
	return at, nil
}
