package small

import (
	"bytes"
	"cmp"
	"context"

	"ambit/internal/llm"
	"ambit/internal/msg"
)

const (
	// temperature is low, since a small model's second choice of a word is often a wrong one.
	// After a reply that repeated itself it is higher, or the next would do the same.
	temperature, retryTemperature = 0.1, 0.7
	// maxReply bounds a reply, its thinking included, unless the user says otherwise.
	maxReply = 4096

	// A reply repeats itself if it ends in so many copies of a piece, which take at least so many bytes.
	loopCopies, loopBytes = 6, 1000
	// A model that does so again may mean it, as for a table of zeros, and is stopped only after so many.
	secondLoopBytes = 8000
	// longestPiece bounds that piece, and checkEvery is the bytes between two looks.
	longestPiece, checkEvery = 500, 64
)

// Bounded returns a model that does not think unless it is asked to, and whose
// replies end: at a bound, or as soon as they repeat themselves.
func Bounded(model llm.Model) llm.Model { return &bounded{model: model} }

type bounded struct {
	model  llm.Model
	looped bool
}

func (b *bounded) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	request.Effort = cmp.Or(request.Effort, llm.EffortNone)
	request.MaxOutputTokens = cmp.Or(request.MaxOutputTokens, maxReply)
	request.Temperature = temperature
	least := loopBytes
	if b.looped {
		request.Temperature, least = retryTemperature, secondLoopBytes
	}
	attempt, stop := context.WithCancel(ctx)
	defer stop()
	var (
		written []byte
		checked int
	)
	b.looped = false
	reply, err := b.model.Stream(attempt, request, func(delta llm.Delta) {
		if delta.Kind == llm.DeltaText || delta.Kind == llm.DeltaReasoning {
			written = append(written, delta.Text...)
		}
		if len(written) >= checked+checkEvery && !b.looped {
			checked, b.looped = len(written), loops(written, least)
		}
		if b.looped {
			stop()
		}
		if emit != nil {
			emit(delta)
		}
	})
	if !b.looped || err == nil || ctx.Err() != nil {
		return reply, err // one that ended by itself may have had its reasons
	}
	return reply, &llm.RetryableError{
		Fault:    llm.FaultRepeating,
		Reason:   msg.New("model.repeating", "the model's reply kept repeating itself"),
		Advice:   msg.New("advice.larger_model", "Reword the request, or try a larger model"),
		Feedback: "Your last reply kept repeating itself, and was dropped. Repeat yourself only if the task calls for it.",
	}
}

// loops reports whether a text ends in many copies of one piece, which take at least so many bytes.
func loops(text []byte, least int) bool {
	for piece := 1; piece <= longestPiece; piece++ {
		size := max(piece*loopCopies, least)
		if size > len(text) {
			return false
		}
		if tail := text[len(text)-size:]; bytes.Equal(tail[piece:], tail[:size-piece]) {
			return true
		}
	}
	return false
}
