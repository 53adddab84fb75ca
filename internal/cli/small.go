package cli

import (
	"github.com/spf13/cobra"

	"ambit/internal/event"
	"ambit/internal/llm"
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
