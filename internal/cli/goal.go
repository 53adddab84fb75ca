package cli

import (
	"github.com/spf13/cobra"

	"ambit/internal/goal"
	"ambit/internal/session"
)

func (a *app) goalCommands() []*cobra.Command { return nil }

func (a *app) goalService(*session.Hub) *goal.Service { return &goal.Service{} }
