// Package textcall fixes two faults of local models and their servers: a call
// that arrives as text, and a chat template that has no place for tools.
//
// It wraps a model. What comes out is an ordinary call, which the loop checks
// and judges like any other, and the log stays neutral.
package textcall

import (
	"context"
	"crypto/rand"
	"slices"

	"ambit/internal/llm"
)

// Recognise returns a model whose calls to offered tools count also when it writes them as text.
func Recognise(model llm.Model) llm.Model { return recogniser{model} }

type recogniser struct{ model llm.Model }

func (r recogniser) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if len(request.Tools) == 0 {
		return r.model.Stream(ctx, request, emit)
	}
	if emit == nil {
		emit = func(llm.Delta) {}
	}
	screen := &streamFilter{tools: request.Tools, emit: emit}
	attempt, stop := context.WithCancel(ctx)
	defer stop()
	// upToCall is set once the model runs on past its call, to make up the result or to echo its prompt.
	upToCall := ""
	reply, err := r.model.Stream(attempt, request, func(delta llm.Delta) {
		if screen.pass(delta); screen.holding && upToCall == "" {
			upToCall = cutAfterCalls(screen.text.String(), request)
		}
		if upToCall != "" {
			stop()
		}
	})
	if reply.Message == nil {
		return reply, err
	}
	text := reply.Message.Text()
	if upToCall != "" && ctx.Err() == nil {
		whole := *reply.Message
		whole.Incomplete = false
		text, reply.Message, reply.Stop, err = upToCall, &whole, llm.StopEnd, nil
	}
	var calls []llm.Call
	if err == nil && reply.Stop != llm.StopRefusal && len(reply.Message.Calls()) == 0 {
		text, calls = split(text, request, reply.Stop == llm.StopLength)
	}
	if screen.finish(text); len(calls) == 0 {
		return reply, err
	}
	message := *reply.Message
	message.Parts = slices.DeleteFunc(slices.Clone(message.Parts), func(part llm.Part) bool { return part.Kind == llm.KindText })
	if text != "" {
		message.Parts = append(message.Parts, llm.Text(text))
	}
	for _, call := range calls {
		call.ID = rand.Text()[:9] // Mistral's templates take nine letters or digits and nothing else.
		message.Parts = append(message.Parts, llm.Part{Kind: llm.KindCall, Call: &call})
		emit(llm.Delta{Kind: llm.DeltaCall, Text: call.Name})
	}
	reply.Message = &message
	return reply, nil
}

func offered(tools []llm.Tool, name string) bool {
	return slices.ContainsFunc(tools, func(t llm.Tool) bool { return t.Name == name })
}
