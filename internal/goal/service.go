package goal

import (
	"context"
	"errors"
)

// Service is being written: these are its signatures.
type Service struct{}

func ParseChecks(lines []string) ([][]string, error) { return nil, errors.ErrUnsupported }
func (s *Service) Serve(context.Context) {}
func (s *Service) Check(context.Context, *Spec) error { return errors.ErrUnsupported }
func (s *Service) Create(context.Context, Spec) (Goal, error) { return Goal{}, errors.ErrUnsupported }
func (s *Service) Work(context.Context, string, Shift) (Goal, error) { return Goal{}, errors.ErrUnsupported }
func (s *Service) Get(context.Context, string) (Goal, error) { return Goal{}, errors.ErrUnsupported }
func (s *Service) Pause(context.Context, string) (Goal, error) { return Goal{}, errors.ErrUnsupported }
func (s *Service) Abandon(context.Context, string) (Goal, error) { return Goal{}, errors.ErrUnsupported }
func (s *Service) TopUp(context.Context, string, Amount) (Goal, error) { return Goal{}, errors.ErrUnsupported }
func (s *Service) Delete(context.Context, string) error { return errors.ErrUnsupported }
