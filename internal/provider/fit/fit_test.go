package fit

import "testing"

func TestTheWindowFollowsTheMemory(t *testing.T) {
	t.Parallel()
	const gb = 1 << 30
	large := Shape{Weights: 5 * gb, Trained: 131072, TokenBytes: 128 << 10}
	for _, test := range []struct {
		shape  Shape
		memory int64
		want   int
	}{
		{large, 0, MinWindow},
		{large, 8 * gb, MinWindow},
		{large, 12 * gb, 13312},
		{large, 64 * gb, MaxWindow},
		{Shape{Weights: gb, Trained: 2048, TokenBytes: 1}, 64 * gb, 2048},
		{Shape{Weights: 5 * gb}, 12 * gb, 13312},
	} {
		if got := test.shape.Window(test.memory); got != test.want {
			t.Errorf("%+v in %d GB: %d, want %d", test.shape, test.memory/gb, got, test.want)
		}
	}
	if Memory() < 256<<20 {
		t.Errorf("this machine is said to have %d bytes", Memory())
	}
}
