package sandbox

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var builds = flag.String("builds", "", "a `folder` with the projects of BenchmarkWarmBuild, each in a folder named for its tool, and a scratch folder named home")

// BenchmarkWarmBuild compares a build that the user has just run with its first run in a
// new sandbox, whose cache is empty. The first run by hand downloads what it needs.
func BenchmarkWarmBuild(b *testing.B) {
	if *builds == "" {
		b.Skip("skipped: needs -builds")
	}
	home := filepath.Join(*builds, "home")
	for _, build := range []struct{ name, folder, script string }{
		{"go-test", "go", `go test -run TestBasic ./...`},
		{"go-test-uncached", "go", `go test -count=1 -run TestBasic ./...`},
		{"cargo-build", "cargo", `cargo build --features serde`},
		{"npm-ci", "npm", `npm ci --ignore-scripts --no-audit --offline`},
		{"npm-lint", "npm", `npm run test:eslint`},
		{"maven-test", "maven", `mvn --offline -q test -Dtest=JSONArrayTest`},
	} {
		b.Run(build.name, func(b *testing.B) {
			var byHand, setUp, inside []time.Duration
			for b.Loop() {
				r := newRig(b, full)
				r.config.Workspace, _ = resolve(filepath.Join(*builds, build.folder))
				r.setenv("HOME="+home, "MAVEN_OPTS=-Duser.home="+home, "RUSTUP_HOME="+os.Getenv("RUSTUP_HOME"))
				if byHand == nil {
					r.byHand(strings.Replace(build.script, " --offline", "", 1))
				}
				byHand = append(byHand, timed(func() { r.byHand(build.script) }))
				setUp = append(setUp, timed(func() { r.sandbox() }))
				inside = append(inside, timed(func() { r.allows(build.script) }))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMs(byHand), "ms-by-hand")
			b.ReportMetric(medianMs(inside), "ms-inside")
			b.ReportMetric(medianMs(setUp), "ms-self-test")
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
