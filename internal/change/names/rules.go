package names

import (
	"path"

	"ambit/internal/workspace"
)

// ruleSet is immutable, since the watcher reads it at any time.
type ruleSet struct{ all, unreadable workspace.PathRules }

// SetRules has the Index keep the paths that the rules cover. After a change to them, every folder is listed again.
func (x *Index) SetRules(rules workspace.PathRules) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.top.rules.Load().all.Equal(rules) {
		return
	}
	x.top.rules.Store(&ruleSet{rules, rules.Unreadable()})
	x.top.each(func(f *folder) { f.stamp = stamp{} })
	x.top.markTree()
}

// restricted gives Unreadable or Unwritable for the outermost name that a rule covers.
func (f *folder) restricted(name []byte) Kind {
	rules := f.rules.Load()
	if len(rules.all) == 0 {
		return 0
	}
	dir := f.path()
	file := path.Join(dir, string(name))
	begins := func(rules workspace.PathRules) bool {
		return rules.Find(file) != nil && (f.parent == nil || rules.Find(dir) == nil)
	}
	switch {
	case rules.all.Find(file) == nil:
	case begins(rules.unreadable):
		return Unreadable
	case begins(rules.all):
		return Unwritable
	}
	return 0
}

func (f *folder) path() string {
	if f.parent == nil || f.parent.parent == nil {
		return f.name
	}
	return f.parent.path() + "/" + f.name
}
