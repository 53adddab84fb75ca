package git

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// hookNames are the hooks that Git runs in a working tree.
const hookNames = `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit
	pre-rebase post-checkout post-merge pre-push reference-transaction pre-auto-gc post-rewrite sendemail-validate post-index-change`

// managerFiles returns, by a word that a hook manager's hooks contain, the files from which it takes the commands to run.
func managerFiles() map[string]string {
	return map[string]string{
		"pre-commit": `.pre-commit-config.yaml`,
		"prek":       `.pre-commit-config.yaml .pre-commit-config.yml prek.toml`,
		"overcommit": `.overcommit.yml .local-overcommit.yml .git-hooks`,
		"husky":      `.huskyrc .huskyrc.json .huskyrc.yaml .huskyrc.yml .huskyrc.js .huskyrc.cjs husky.config.js husky.config.cjs`,
		"lint-staged": `.lintstagedrc .lintstagedrc.json .lintstagedrc.yaml .lintstagedrc.yml .lintstagedrc.js .lintstagedrc.cjs .lintstagedrc.mjs
			.lintstagedrc.ts lint-staged.config.js lint-staged.config.cjs lint-staged.config.mjs lint-staged.config.ts`,
		"lefthook": `.lefthook .lefthook-local` + lefthookSettings(),
	}
}

func lefthookSettings() (names string) {
	for _, prefix := range []string{"", ".", ".config/"} {
		for _, extension := range []string{".yml", ".yaml", ".toml", ".json", ".jsonc"} {
			names += " " + prefix + "lefthook" + extension + " " + prefix + "lefthook-local" + extension
		}
	}
	return names
}

// configOption finds the file that `pre-commit install --config` has written into a hook.
var configOption = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`hook-impl\b.* --config=["']?([\w./-]+)`) })

// Hooks returns the paths of the hooks that Git would run. For one that only passes the call on, it is the script behind it.
func (r Repo) Hooks() (paths []string) {
	for _, hook := range r.Installed() {
		if scripts := r.scriptsDir(); scripts != "" {
			hook = filepath.Join(scripts, filepath.Base(hook))
		}
		if _, err := os.Stat(hook); err == nil {
			paths = append(paths, hook)
		}
	}
	return paths
}

// Installed returns the paths of the files in HooksDir that Git starts.
func (r Repo) Installed() (paths []string) {
	entries, _ := os.ReadDir(r.HooksDir) // it may not exist
	for _, entry := range entries {
		if strings.Contains(entry.Name(), ".") || !slices.Contains(strings.Fields(hookNames), entry.Name()) {
			continue
		}
		hook := filepath.Join(r.HooksDir, entry.Name())
		if info, err := os.Stat(hook); err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
			paths = append(paths, hook)
		}
	}
	return paths
}

// scriptsDir is empty unless HooksDir is named _, as husky's is. Each hook in that runs the script of its name in the folder above.
func (r Repo) scriptsDir() string {
	if filepath.Base(r.HooksDir) != "_" {
		return ""
	}
	return filepath.Dir(r.HooksDir)
}

// Controls lists the paths that decide what the user's own Git runs, apart from the Git folder itself: the hooks,
// what they link to or read their commands from, and the files that the configuration includes. Some may not exist.
func (c *Client) Controls(ctx context.Context) ([]string, error) {
	repo, err := c.Repo(ctx)
	if err != nil {
		return nil, err
	}
	paths := slices.Concat(repo.managed(), c.included(ctx, repo))
	entries, _ := os.ReadDir(repo.HooksDir) // it may not exist
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			paths = append(paths, filepath.Join(repo.HooksDir, entry.Name()))
		}
	}
	for _, dir := range []string{repo.HooksDir, repo.scriptsDir()} {
		if dir != repo.Top && dir != c.dir {
			paths = append(paths, dir)
			continue
		}
		// The folder holds the whole project, so only the hooks' names count.
		for name := range strings.FieldsSeq(hookNames) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" }), nil
}

// managed lists the hooks, and the files of the managers that they name.
func (r Repo) managed() []string {
	hooks := r.Hooks()
	if len(hooks) == 0 {
		return nil
	}
	var text []byte
	for _, hook := range hooks {
		text = append(text, beginning(hook)...)
	}
	paths := hooks
	for word, names := range managerFiles() {
		if !bytes.Contains(text, []byte(word)) {
			continue
		}
		for name := range strings.FieldsSeq(names) {
			paths = append(paths, filepath.Join(r.Top, name))
		}
	}
	for _, match := range configOption().FindAllSubmatch(text, -1) {
		paths = append(paths, absolute(r.Top, string(match[1])))
	}
	return paths
}

// beginning is enough of a hook to tell who made it.
func beginning(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 16<<10)) // what cannot be read names nothing
	return text
}

func (c *Client) included(ctx context.Context, repo Repo) (paths []string) {
	config := filepath.Join(repo.CommonDir, "config")
	if content, _ := os.ReadFile(config); !bytes.Contains(bytes.ToLower(content), []byte("[include")) {
		return nil
	}
	// Status 1 only says that there is none.
	listed, _ := c.Output(ctx, "config", "--file", config, "--null", "--type=path", "--get-regexp", `^include(if\..*)?\.path$`)
	for pair := range strings.SplitSeq(strings.TrimSuffix(string(listed), "\x00"), "\x00") {
		if _, included, found := strings.Cut(pair, "\n"); found {
			paths = append(paths, absolute(repo.CommonDir, included))
		}
	}
	return paths
}

// HooksDirIn returns the folder of hooks that the text of a configuration file names, or "".
func (c *Client) HooksDirIn(ctx context.Context, config []byte) string {
	repo, err := c.Repo(ctx)
	var named strings.Builder
	if err != nil || c.Run(ctx, bytes.NewReader(config), &named, "config", "--file", "-", "--no-includes", "--type=path", "--get", "core.hooksPath") != nil {
		return ""
	}
	return absolute(repo.Top, strings.TrimSuffix(named.String(), "\n"))
}
