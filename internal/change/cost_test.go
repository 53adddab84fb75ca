package change

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/testenv"
)

// spawn stands for what starting a command in the sandbox takes.
const spawn = 7 * time.Millisecond

func goSource(b *testing.B) fs.FS {
	root, err := exec.CommandContext(b.Context(), testenv.Program(b, "go"), "env", "GOROOT").Output()
	must(b, err)
	return os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))
}

// goTree is a packed repository that holds copies of Go's src folder.
func goTree(b *testing.B, copies int) *fixture {
	f := repo(b, nil)
	f.git("config", "gc.auto", "0")
	for i := range copies {
		must(b, os.CopyFS(filepath.Join(f.work, fmt.Sprint("src", i)), goSource(b)))
	}
	f.shell("git add -A; git commit -qm Go; git repack -adq; sleep 1; git status -s; sync")
	return f
}

// BenchmarkWatchingGit is what a command that can write the Git folder gains, if it leaves that alone.
func BenchmarkWatchingGit(b *testing.B) {
	f := goTree(b, 1)
	for _, watches := range []bool{false, true} {
		b.Run(fmt.Sprint("watches=", watches), func(b *testing.B) {
			command := func() {
				c, err := f.Begin(b.Context(), origin("r"), Command{Label: "true", WritesGit: watches})
				must(b, err)
				f.finish(c)
			}
			command()
			for b.Loop() {
				command()
			}
		})
	}
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

// against reports the median time that a command gains, as a multiple of that
// of git status. The two take turns, so that both bear the same load.
func (f *fixture) against(b *testing.B, next func(i int) *fixture) {
	var ours, status []time.Duration
	for i := 0; b.Loop(); i++ {
		status = append(status, timed(func() { f.git("status", "--porcelain") }))
		g := next(i)
		ours = append(ours, spawn+timed(func() {
			g.stated()
			g.finish(g.begin("r", false))
		}))
	}
	slices.Sort(ours)
	slices.Sort(status)
	added, yardstick := ours[len(ours)/2].Seconds(), status[len(status)/2].Seconds()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(added*1000, "added-ms")
	b.ReportMetric(yardstick*1000, "status-ms")
	b.ReportMetric(added/yardstick, "x-status")
}

func benchmarkCommands(b *testing.B, copies int) {
	f := goTree(b, copies)
	b.Run("first", func(b *testing.B) {
		f.against(b, func(int) *fixture { return attach(b, f.work, filepath.Join(b.TempDir(), "changes"), 0) })
	})
	b.Run("memory", func(b *testing.B) {
		var kilobytes float64
		for b.Loop() {
			status, err := attach(b, f.work, filepath.Join(b.TempDir(), "changes"), 0).child(-1, "measured").Output()
			must(b, err)
			_, peak, _ := strings.Cut(string(status), "VmHWM:")
			if _, err := fmt.Sscan(peak, &kilobytes); err != nil {
				b.Skip("needs Linux's /proc")
			}
		}
		b.ReportMetric(kilobytes/1024, "peak-MB")
	})
	f.finish(f.begin("r", false))
	b.Run("restarted", func(b *testing.B) { f.against(b, func(int) *fixture { return f.reopen() }) })
	b.Run("next", func(b *testing.B) { f.against(b, func(int) *fixture { return f }) })
	b.Run("edited", func(b *testing.B) {
		f.against(b, func(i int) *fixture {
			f.edit("r", "src0/fmt/new.go", fmt.Sprint(i))
			return f
		})
	})
}

func BenchmarkCommand(b *testing.B)        { benchmarkCommands(b, 1) }
func BenchmarkCommandTenfold(b *testing.B) { benchmarkCommands(b, 10) }

func BenchmarkFirstCopyWithoutGit(b *testing.B) {
	work := testenv.Dir(b, nil)
	must(b, os.CopyFS(work, goSource(b)))
	for b.Loop() {
		f := attach(b, work, filepath.Join(b.TempDir(), "changes"), 0)
		f.finish(f.begin("r", false))
	}
}

func BenchmarkApply(b *testing.B) {
	f := plain(b, map[string]string{"a": bulk("start", 20)})
	for i := 0; b.Loop(); i++ {
		f.edit("r", "a", bulk(i, 20))
	}
}
