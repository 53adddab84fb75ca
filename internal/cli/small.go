package cli

import (
	"github.com/spf13/cobra"

	"ambit/internal/event"
	"ambit/internal/llm"
)

const effortUsage = "the reasoning `level`: none, minimal, low, medium, high, xhigh or max"

// modelFlags adds those that choose a model and say how to use it.
func modelFlags(command *cobra.Command, choice *event.ModelChoice) {
	endpointFlags(command, choice)
	flags := command.Flags()
	flags.StringVar(&choice.Model, "model", "", "the model's `name`")
	flags.Var(oneOf[llm.Effort]{&choice.Effort, llm.Efforts()}, "effort", effortUsage)
	flags.IntVar(&choice.MaxOutput, "max-output", 0, "limit each reply to this many `tokens` (default: the model's limit)")
	flags.IntVar(&choice.ContextWindow, "context-window", 0, "the model's context window, in `tokens`")
	flags.Var(oneOf[event.SmallModel]{&choice.SmallModel, []event.SmallModel{event.SmallAuto, event.SmallOn, event.SmallOff}},
		"small-model", "use a short prompt, fewer tools and shorter results (default: auto, based on the model's size and context)")
}
