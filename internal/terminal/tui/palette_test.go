package tui

import (
	"testing"

	"ambit/internal/terminal/richtext"
)

func TestOnlyALightBackgroundGetsDarkerColours(t *testing.T) {
	const text = "\x1b[1;36ma\x1b[48;5;32mb 36m\x1b[m"
	if got := legible(richtext.Theme{Background: richtext.Light, Colours256: true}, text); got != "\x1b[1;38;5;30ma\x1b[48;5;32mb 36m\x1b[m" {
		t.Errorf("got %q", got)
	}
	if got := legible(richtext.Theme{Background: richtext.Dark, Colours256: true}, text); got != text {
		t.Errorf("got %q", got)
	}
}
