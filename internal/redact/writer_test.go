package redact

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

func writeInPieces(t *testing.T, text string, size func() int) string {
	t.Helper()
	var out strings.Builder
	w := newMasker().Writer(&out)
	for text != "" {
		n := min(size(), len(text))
		if _, err := io.WriteString(w, text[:n]); err != nil {
			t.Fatal(err)
		}
		if held := len(w.(*writer).pending); held > maxPending {
			t.Fatalf("holds %d bytes", held)
		}
		text = text[n:]
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestWriterMasksSecretsSplitAcrossWrites(t *testing.T) {
	t.Parallel()
	text := "start\npassword = \"hunter22\"\r\n" + pem("", "\r\n") + "10%\r20%\rghp_" + random
	source := rand.New(rand.NewPCG(3, 4))
	for most := 1; most < 200; most++ {
		if got := writeInPieces(t, text, func() int { return 1 + source.IntN(most) }); got != newMasker().Mask(text) {
			t.Fatalf("got %q", got)
		}
	}
}

func TestWriterMasksAnEndlessLineInBoundedMemory(t *testing.T) {
	t.Parallel()
	text := strings.Repeat(`é password = "hunter22" ghp_`+random+" ", 4000)
	for _, size := range []int{997, 4096, 70001, len(text)} {
		if got := writeInPieces(t, text, func() int { return size }); got != newMasker().Mask(text) {
			t.Errorf("pieces of %d give another text", size)
		}
	}
	got := writeInPieces(t, "a ghp_"+strings.Repeat(random, 10000)+" b", func() int { return 4096 })
	if len(got) != len("a  b")+len(shape) {
		t.Errorf("a very long token gave %.80q", got)
	}
}

func TestWriterPassesOnFinishedLinesAndErrors(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	if _, err := io.WriteString(newMasker().Writer(&out), "one\ntw"); err != nil || out.String() != "one\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
	reader, closed := io.Pipe()
	reader.Close()
	if _, err := io.WriteString(newMasker().Writer(closed), "one\n"); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
