// Package guide leads a small model through a task, on a server that can hold a
// reply to a JSON schema.
//
// Each reply is one step: a short thought, then one call or the answer. The
// schema is made anew for each step and allows only what makes sense there:
// paths that exist, edits to files that have been read, and no "done" before
// the change is made. The schema is no part of the prompt, so each request still
// extends the last.
//
// What comes out is an ordinary message, whose call the loop checks and judges
// like any other. The schema saves steps; safety never depends on it.
package guide

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/agent/textcall"
	"ambit/internal/llm"
	"ambit/internal/tool"
)

// The members of a step that end a turn. Their text is the reply.
const (
	answer = "answer"
	giveUp = "give_up"
)

// Config says what a Guide can know of a run.
type Config struct {
	// Workspace is nil for a conversation without one.
	Workspace Workspace
	// Request returns what the user has last asked for.
	Request func() string
	// Tell gives the model a note before its next step.
	Tell func(text string)
	// MayChange reports whether the run's mode lets it change anything now.
	MayChange func() bool
}

// Guide is a model for one run.
type Guide struct {
	model    llm.Model
	config   Config
	history  textcall.History
	progress progress
	// kind is empty until the model has named it, and situation is as of the last step.
	kind          requestKind
	situation     situation
	ignoredSchema bool
}

// New returns a guided model. It must be told of each result.
func New(model llm.Model, config Config) *Guide {
	return &Guide{model: model, config: config, history: textcall.History{Assistant: stepText, Result: resultText}}
}

// Stream implements llm.Model.
func (g *Guide) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if len(request.Tools) == 0 {
		return g.model.Stream(ctx, request, emit)
	}
	situation := g.look(ctx, request)
	if g.situation.request != "" && situation.request != g.situation.request { // the user has steered
		g.kind, g.progress = "", progress{shown: g.progress.shown, pages: g.progress.pages}
	}
	g.situation = situation
	g.progress.forget(situation.results)
	request.ReplySchema = g.schema(request.Tools)
	request.System += manual(request.Tools)
	request.Messages = g.history.Write(request.Messages)
	request.Tools, request.ForceTool = nil, ""
	screen := &streamFilter{emit: emit}
	reply, err := g.model.Stream(ctx, request, screen.pass)
	if reply.Message == nil {
		return reply, err
	}
	message := *reply.Message
	reply.Message = &message
	text := strings.TrimSpace(message.Text())
	step := gjson.Parse(text)
	if g.ignoredSchema = screen.plain || step.Get("[tool,answer,give_up]").Raw == "[]" && json.Valid([]byte(text)); g.ignoredSchema {
		screen.showAll()
		return reply, err
	}
	message.Parts = slices.DeleteFunc(slices.Clone(message.Parts), func(part llm.Part) bool { return part.Kind == llm.KindText })
	if thought := step.Get("thought").Str; thought != "" {
		message.Parts = append(message.Parts, llm.Part{Kind: llm.KindReasoning, Text: thought})
	}
	if kind := step.Get(kindKey).Str; kind != "" && err == nil {
		g.kind = requestKind(kind)
	}
	switch name := step.Get("tool").Str; {
	case name == "":
		message.Parts = append(message.Parts, llm.Text(screen.said.String()))
		if step.Get(giveUp).Exists() && reply.Stop == llm.StopEnd && !g.progress.denied {
			reply.Stop = llm.StopRefusal // the run has not done what it was asked to
		}
	case err == nil:
		var call llm.Call
		if call, err = g.call(name, step.Get("arguments").Raw); err == nil {
			call.Truncated = reply.Stop == llm.StopLength
			message.Parts = append(message.Parts, llm.Part{Kind: llm.KindCall, Call: &call})
		}
	}
	return reply, err
}

func (g *Guide) choices(kind requestKind) choices {
	readOnly := !g.config.MayChange()
	if readOnly && (kind == change || kind == fix) {
		kind = question
	}
	return choices{&g.progress, g.situation, kind, readOnly}
}

// IgnoredSchema reports whether the last reply was in plain words, as from a server that ignores the schema.
func (g *Guide) IgnoredSchema() bool { return g.ignoredSchema }

// Denied tells the guide that an action was not allowed, after which the model may stop.
func (g *Guide) Denied() { g.progress.denied = true }

// Finished tells the guide of a call's result.
func (g *Guide) Finished(call llm.Call, result tool.Result) {
	g.progress.add(call, result)
	if note := g.choices(g.kind).note(call, result); note != "" {
		g.config.Tell(note)
	}
}
