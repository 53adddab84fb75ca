package command

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/proc"
)

var builds = flag.String("builds", "", "a `folder` with the projects of BenchmarkWarmBuild, each in a folder named for its tool, and a scratch folder named home")

// BenchmarkWarmBuild compares a build that the user has just run with its first run in a
// new sandbox, whose cache is empty, undo included. Build each project by hand once first, to fill the scratch home.
func BenchmarkWarmBuild(b *testing.B) {
	if *builds == "" {
		b.Skip("skipped: needs -builds")
	}
	home := filepath.Join(*builds, "home")
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "MAVEN_OPTS=-Duser.home=" + home, "RUSTUP_HOME=" + os.Getenv("RUSTUP_HOME")}
	for _, build := range []struct{ name, folder, script string }{
		{"go-test", "go", `go test -run TestBasic ./...`},
		{"go-test-uncached", "go", `go test -count=1 -run TestBasic ./...`},
		{"cargo-build", "cargo", `cargo build --features serde`},
		{"cargo-rebuild", "cargo", `touch src/lib.rs && cargo build --features serde`},
		{"npm-ci", "npm", `npm ci --ignore-scripts --no-audit --offline`},
		{"npm-lint", "npm", `npm run test:eslint`},
		{"maven-test", "maven", `mvn --offline -q test -Dtest=JSONArrayTest`},
	} {
		b.Run(build.name, func(b *testing.B) {
			dir, err := filepath.EvalSymlinks(filepath.Join(*builds, build.folder))
			if err != nil {
				b.Fatal(err)
			}
			run := func(script string) {
				var output strings.Builder
				cmd := proc.Cmd{Argv: []string{"sh", "-c", script}, Dir: dir, Env: environ, Stdout: &output, Stderr: &output}
				if exit, err := proc.Run(b.Context(), cmd); err != nil || exit.Code != 0 {
					b.Fatal(exit, err, &output)
				}
			}
			var byHand, inside []time.Duration
			for b.Loop() {
				byHand = append(byHand, timed(func() { run(build.script) }))
				d := newFixture(b, dir, setup{environ: environ})
				inside = append(inside, timed(func() { d.expect(d.script(build.script), false) }))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMs(byHand), "ms-by-hand")
			b.ReportMetric(medianMs(inside), "ms-inside")
			b.ReportMetric(medianMs(inside)/medianMs(byHand), "ratio")
		})
	}
}

func timed(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}

func medianMs(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
