package budget

import "testing"

func TestAPartWithoutALimitIsNeverUsedUp(t *testing.T) {
	t.Parallel()
	b := Budget{Limit: Amount{Cost: 2, Steps: 5}, Spent: Amount{Tokens: 9000, Cost: 0.5, Seconds: 60, Steps: 4}}
	if part, left := b.UsedUp(), b.Left(); part != "" || left != (Amount{Cost: 1.5, Steps: 1}) {
		t.Errorf("%q is used up, and %+v is left", part, left)
	}
	b.Spent.Steps++
	if part := b.UsedUp(); part != Steps {
		t.Errorf("%q is used up", part)
	}
}

func TestTheTighterOfTwoLimitsHolds(t *testing.T) {
	t.Parallel()
	if got := Tighter(Amount{Tokens: 100, Cost: 3}, Amount{Tokens: 50, Seconds: 7}); got != (Amount{Tokens: 50, Cost: 3, Seconds: 7}) {
		t.Errorf("got %+v", got)
	}
}

func TestATopUpIsNotEatenByAnOverrun(t *testing.T) {
	t.Parallel()
	b := Budget{Limit: Amount{Tokens: 100, Steps: 5}, Spent: Amount{Tokens: 130, Cost: 1, Steps: 6}}
	if got := b.ToppedUp(Amount{Tokens: 50, Cost: 2}); got != (Amount{Tokens: 180, Cost: 3, Steps: 5}) {
		t.Errorf("got %+v", got)
	}
}
