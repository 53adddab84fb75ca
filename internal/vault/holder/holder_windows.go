package holder

import "context"

// Main does nothing, since Windows has no holder.
func Main(func(dir string) string) {}

// Start does nothing.
func Start(context.Context, Terms, string) error { return nil }

// Key returns "".
func Key(context.Context, string) string { return "" }

// EndAll finds none to end.
func EndAll(context.Context, string) (int, error) { return 0, nil }
