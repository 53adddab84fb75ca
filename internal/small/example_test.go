package small

import (
	"context"
	"slices"
	"testing"

	"ambit/internal/llm"
)

type recorder struct{ got [][]*llm.Message }

func (r *recorder) Stream(_ context.Context, request llm.Request, _ func(llm.Delta)) (llm.Reply, error) {
	r.got = append(r.got, request.Messages)
	return llm.Reply{}, nil
}

func TestExamplesUseOnlyOfferedToolsAndStayTheSame(t *testing.T) {
	t.Parallel()
	inner, asked := &recorder{}, &llm.Message{Role: llm.User}
	model := WithExamples(inner)
	for _, tools := range [][]llm.Tool{{{Name: "read_file"}}, {{Name: "read_file"}}, nil} {
		_, _ = model.Stream(t.Context(), llm.Request{Tools: tools, Messages: []*llm.Message{asked}}, nil)
	}
	var called []string
	for _, message := range inner.got[0] {
		for _, call := range message.Calls() {
			called = append(called, call.Name)
		}
	}
	if !slices.Equal(called, []string{"read_file"}) || !slices.Equal(inner.got[0], inner.got[1]) || inner.got[0][len(inner.got[0])-1] != asked {
		t.Errorf("the examples call %v, or differ between requests", called)
	}
	if len(inner.got[2]) != 1 {
		t.Error("a request without tools, as for a summary, has examples")
	}
}
