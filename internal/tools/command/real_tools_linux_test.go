package command

import (
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func TestRealToolsWorkAndAreUndone(t *testing.T) {
	t.Parallel()
	for program, c := range map[string]struct {
		files         map[string]string
		setUp, script string
	}{
		"npm": {
			map[string]string{"package.json": `{}`, "dep/package.json": `{"name": "dep", "version": "1.0.0", "bin": "cli.js"}`, "dep/cli.js": "#!/usr/bin/env node\n"},
			"npm install --install-links ./dep; echo patched >> node_modules/dep/cli.js", "npm ci --install-links",
		},
		"cargo": {
			map[string]string{"Cargo.toml": "[package]\nname = \"example\"\nedition = \"2021\"\n", "src/lib.rs": ""},
			"cargo build", "echo 'pub fn f() {}' > src/lib.rs; cargo build; cargo clean; cargo build",
		},
		"pytest": {map[string]string{"test_a.py": "def test_a():\n    open('out', 'w').close()\n"}, "true", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q"},
		"sqlite3": {
			nil, "sqlite3 data/db 'pragma journal_mode = wal; create table t(x); insert into t values (zeroblob(5000000))'",
			"sqlite3 data/db 'pragma mmap_size = 9000000; delete from t; vacuum'",
		},
		"rsync": {map[string]string{"new/a": "another", "new/deep/x": "x"}, "true", "rsync -a --delete new/ data/"},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			var environ []string
			// The test has a home of its own, so rustup has to be told of the real one.
			if home, found := strings.CutSuffix(testenv.Program(t, program), "/.cargo/bin/cargo"); found {
				environ = []string{"RUSTUP_HOME=" + home + "/.rustup"}
			}
			d := withData(t, setup{environ: environ})
			testenv.Write(t, d.dir, c.files)
			d.expect(d.script("set -e; "+c.setUp), false)
			d.in.Run = "next"
			d.undoes(c.script)
		})
	}
}
