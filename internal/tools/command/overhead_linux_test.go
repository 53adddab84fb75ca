package command

import (
	"os"
	"os/exec"
	"testing"
	"time"
)

// BenchmarkOverhead runs AMBIT_BENCH_SCRIPT in AMBIT_BENCH_WORKSPACE, by hand and as a command in turn.
// If AMBIT_BENCH_RESET is set, that script runs before each, and is not timed.
func BenchmarkOverhead(b *testing.B) {
	dir, script := os.Getenv("AMBIT_BENCH_WORKSPACE"), os.Getenv("AMBIT_BENCH_SCRIPT")
	if dir == "" || script == "" {
		b.Skip("set AMBIT_BENCH_WORKSPACE and AMBIT_BENCH_SCRIPT")
	}
	d := newFixture(b, dir, setup{environ: []string{"RUSTUP_HOME=" + os.Getenv("RUSTUP_HOME")}})
	runByHand := func(script string) {
		shell := exec.CommandContext(b.Context(), "bash", "-c", script)
		shell.Dir, shell.Env = dir, d.config.Sandbox.Environ()
		if output, err := shell.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
	}
	timed := func(run func(string)) time.Duration {
		runByHand(os.Getenv("AMBIT_BENCH_RESET"))
		began := time.Now()
		run(script)
		return time.Since(began)
	}
	timed(runByHand) // so that every later run finds the same files
	var byHand, asCommand time.Duration
	for b.Loop() {
		byHand += timed(runByHand)
		asCommand += timed(func(script string) { d.expect(d.script(script), false) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(byHand.Seconds()/float64(b.N), "s-by-hand")
	b.ReportMetric(asCommand.Seconds()/float64(b.N), "s-as-command")
	b.ReportMetric(float64(asCommand)/float64(byHand), "times")
}
