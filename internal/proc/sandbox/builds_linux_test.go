package sandbox

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var builds = flag.String("builds", "", "a `folder` with the projects of BenchmarkWarmBuild, each in a folder named for its tool, and a scratch folder named home")

// BenchmarkWarmBuild compares a build that the user has just run with its first run in a
// new sandbox, from the self-test on. The first run by hand downloads what it needs.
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
			var byHand, inside time.Duration
			for b.Loop() {
				r := newRig(b, full)
				r.config.Workspace, _ = resolve(filepath.Join(*builds, build.folder))
				r.setenv("HOME="+home, "MAVEN_OPTS=-Duser.home="+home, "RUSTUP_HOME="+os.Getenv("RUSTUP_HOME"))
				if byHand == 0 {
					r.byHand(strings.Replace(build.script, " --offline", "", 1))
				}
				start := time.Now()
				r.byHand(build.script)
				byHand += time.Since(start)
				start = time.Now()
				r.allows(build.script)
				inside += time.Since(start)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(byHand.Milliseconds())/float64(b.N), "ms-by-hand")
			b.ReportMetric(float64(inside.Milliseconds())/float64(b.N), "ms-inside")
			b.ReportMetric(float64(inside)/float64(byHand), "ratio")
		})
	}
}
