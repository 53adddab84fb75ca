package cli

import (
	"github.com/spf13/cobra"

	"ambit/internal/automation"
	"ambit/internal/goal"
	"ambit/internal/session"
)

func (a *app) automationCommands() []*cobra.Command { return nil }

func (a *app) automationService(*session.Hub, *goal.Service) *automation.Service {
	return &automation.Service{}
}
