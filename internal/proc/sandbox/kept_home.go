package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// keepHome makes a folder in the workspace the command's home, and returns the variables for that.
// What the command can see of the user's home, such as toolchains and granted folders, is linked into it.
func (b *baseConfig) keepHome(l *layout) []string {
	name := b.keptHome
	if name == "" || l.at(b.home).shows() {
		return nil
	}
	root, err := os.OpenRoot(b.workspace)
	if err != nil {
		return nil // the command cannot start there either
	}
	defer root.Close()
	home := filepath.Join(b.workspace, name)
	env := []string{"HOME=" + home}
	// These steps fail where the link is there already, or the command has put something in its place.
	_ = root.MkdirAll(name, 0o700)
	paths := slices.DeleteFunc(slices.Concat(slices.Collect(maps.Keys(l.rules)), slices.Collect(maps.Keys(l.links))), func(path string) bool {
		target, _ := resolve(path)
		return !l.at(target).shows() || within(target, l.dataHome)
	})
	for _, file := range b.settings {
		paths = append(paths, file.path)
	}
	slices.Sort(paths)
	for _, path := range paths {
		if rel, err := filepath.Rel(b.home, path); err == nil && filepath.IsLocal(rel) {
			_ = root.MkdirAll(filepath.Join(name, filepath.Dir(rel)), 0o700)
			_ = root.Symlink(path, filepath.Join(name, rel))
		}
	}
	for variable, usual := range map[string]string{"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share"} {
		if value := b.getenv(variable); value != "" {
			if rel, err := filepath.Rel(b.home, value); err == nil && filepath.IsLocal(rel) {
				usual = rel
			}
			env = append(env, variable+"="+filepath.Join(home, usual))
		}
	}
	return env
}
