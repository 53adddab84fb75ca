package tool

import "context"

// While returns t, which must have Prepare, as a tool that works only as long as check passes.
// That is for what the user can withdraw in another process. It is checked before a call is
// prepared, so that nobody is asked in vain, and again before it runs, since a question may have waited long.
func (t *Tool) While(check func(context.Context) error) *Tool {
	checked := *t
	checked.Prepare = func(ctx context.Context, arguments string) (*Action, error) {
		if err := check(ctx); err != nil {
			return nil, err
		}
		action, err := t.Prepare(ctx, arguments)
		if err != nil {
			return nil, err
		}
		run := action.Run
		action.Run = func(ctx context.Context, in Invocation) (Result, error) {
			if err := check(ctx); err != nil {
				return Result{}, err
			}
			return run(ctx, in)
		}
		return action, nil
	}
	return &checked
}
