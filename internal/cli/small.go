package cli

import (
	"github.com/spf13/cobra"

	"ambit/internal/agent/textcall"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/provider"
	"ambit/internal/session"
	"ambit/internal/small"
)

// modelFlags adds those that choose a model and say how to use it.
func modelFlags(command *cobra.Command, choice *event.ModelChoice) {
	endpointFlags(command, choice)
	flags := command.Flags()
	flags.StringVar(&choice.Model, "model", "", "the model's `name`")
	flags.Var(oneOf[llm.Effort]{&choice.Effort, llm.Efforts()}, "effort", "how hard the model reasons; it gets the nearest level that it takes")
	flags.IntVar(&choice.MaxOutput, "max-output", 0, "cut a reply after this many `tokens` (default: the model's limit)")
	flags.IntVar(&choice.ContextWindow, "context-window", 0, "the model's context size in `tokens`")
	flags.Var(oneOf[event.SmallModel]{&choice.SmallModel, []event.SmallModel{event.SmallAuto, event.SmallOn, event.SmallOff}},
		"small-model", "a short prompt, few tools and short results (default: auto, by the model's size and context)")
}

// suit chooses small-model mode for an opened model, and makes up for a chat template without tools.
func suit(opened session.Delegate, reach provider.Endpoint, info llm.ModelInfo) session.Delegate {
	opened.Small = small.Enabled(opened.Choice.SmallModel, info.ContextWindow, info.Parameters)
	if opened.Small {
		opened.Model = small.Bounded(opened.Model)
		opened.Guided = reach.TakesSchema(info)
	}
	switch {
	case opened.Guided:
	case info.NoTools && opened.Small:
		opened.Model = small.WithExamples(textcall.Describe(opened.Model))
	case info.NoTools:
		opened.Model = textcall.Describe(opened.Model)
	case opened.Small:
		opened.Model = textcall.Recognise(opened.Model)
	}
	return opened
}
