package command

import (
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/testenv"
)

func TestBackgroundOutputIsKeptAndFitsASmallModelsRoom(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	d.in.ResultLimit = 2000
	result := d.call("run_command", args{"script": "seq 30000; echo 'panic: boom'; seq 30000; exit 2", "background": true})
	if !result.IsError { // it has outlasted the first look
		<-d.background.list()[0].done
		result.Text += d.call("command_output", args{"id": 1}).Text
	}
	d.expect(result, result.IsError, "panic: boom", "kept as /kept/1")
	if len(result.Text) > 2*d.in.ResultLimit {
		t.Errorf("got %d bytes", len(result.Text))
	}
}

func TestOutputThatCannotBeKeptStillShowsItsEnds(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	if err := os.WriteFile(filepath.Join(d.home, "ambit/kept"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	d.expect(d.script("seq 30000"), false, "1\n2\n", "30000\n", "could not be kept")
}

func TestFingerprintFollowsTheWholeOutputAlone(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	first, again, other := d.script("seq 30000"), d.script("sleep 0.1; seq 30000"), d.script("seq 30000 | sed s/15000/x/")
	if first.Fingerprint != again.Fingerprint || first.Fingerprint == other.Fingerprint {
		t.Errorf("got %q, %q and %q", first.Fingerprint, again.Fingerprint, other.Fingerprint)
	}
}

func TestFingerprintFollowsOnlyTheNumbersThatAreShown(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, nil), setup{})
	first, hidden, shown := d.script("seq 30000"), d.script("seq 30000 | sed s/15000/7/"), d.script("seq 30000 | sed s/30000/7/")
	if first.Fingerprint != hidden.Fingerprint || first.Fingerprint == shown.Fingerprint {
		t.Errorf("got %q, %q and %q", first.Fingerprint, hidden.Fingerprint, shown.Fingerprint)
	}
}
