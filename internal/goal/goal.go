// Package goal works unattended.
package goal

import "context"

// Service holds them.
type Service struct{}

// Serve works until ctx ends.
func (s *Service) Serve(context.Context) {}
