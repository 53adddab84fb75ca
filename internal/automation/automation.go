// Package automation works unattended.
package automation

import "context"

// Service holds them.
type Service struct{}

// Serve works until ctx ends.
func (s *Service) Serve(context.Context) {}
