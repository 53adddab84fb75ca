package scan

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"ambit/internal/workspace/dirfd"
)

// list scans what an open folder holds. It returns old.Dir if nothing differs.
func (s *scanner) list(f dirfd.Handle, old *Node, stat Stat, at inherited, limit int) (*Dir, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	c, err := s.names(f, old, stat, at, limit)
	if err != nil {
		return nil, err
	}
	s.count(at, len(c.before), len(old.children()))
	rules := ""
	if !at.ignored() {
		rules = s.readRules(f, old, c.before, &at)
	}
	s.children(f, c, at)
	if c.after == nil && old.Dir != nil && rules == old.Dir.Rules {
		return old.Dir, nil
	}
	c.own()
	return &Dir{Rules: rules, Children: slices.DeleteFunc(c.after, func(n Node) bool { return n.Name == "" })}, nil
}

// contents is a folder's children, copied when the first of them changes.
type contents struct {
	mu            sync.Mutex
	before, after []Node
}

func (c *contents) own() {
	if c.after == nil {
		c.after = slices.Clone(c.before)
	}
}

// set replaces a child; a Node without a name drops it.
func (c *contents) set(i int, n Node) {
	if n != c.before[i] || n.Is(Pending) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.own()
		c.after[i] = n
	}
}

// names gives each name in the folder its Node from the previous scan.
func (s *scanner) names(f dirfd.Handle, old *Node, stat Stat, at inherited, limit int) (*contents, error) {
	c := &contents{before: old.children()}
	if s.copyAll {
		c.own()
	}
	if old.Dir != nil && s.datedFolders && old.Stat == stat && !old.Is(Racy) && len(c.before) <= limit {
		return c, nil
	}
	names, err := f.Names(limit)
	if err != nil {
		return nil, err
	}
	if folder, name := split(s.Skip); folder == at.path {
		names = slices.DeleteFunc(names, func(n string) bool { return n == name })
	}
	slices.Sort(names)
	if slices.EqualFunc(names, c.before, func(name string, n Node) bool { return name == n.Name }) {
		return c, nil
	}
	nodes := make([]Node, len(names))
	for i, name := range names {
		nodes[i] = Node{Name: name}
		if known := old.Child(name); known != nil {
			nodes[i] = *known
		}
	}
	return &contents{before: nodes, after: nodes}, nil
}

func split(path string) (folder, name string) {
	cut := strings.LastIndexByte(path, '/')
	return path[:max(cut, 0)], path[cut+1:]
}

// readRules adds a folder's ignore rules to those of its place, and returns their text.
func (s *scanner) readRules(f dirfd.Handle, old *Node, children []Node, at *inherited) string {
	text, before := "", ""
	if find(children, ".gitignore") != nil {
		text = f.Read(".gitignore", maxRules)
	}
	if old.Dir != nil {
		before = old.Dir.Rules
	}
	if text != before && s.KeepIgnoreRules {
		s.stale.Store(true)
		text = before
	}
	nested := at.path != "" && find(children, ".git") != nil
	if nested {
		at.rules = newChain("", nil)
	}
	at.rules = at.rules.with(at.path, text)
	at.recheckIgnored = at.recheckIgnored || text != before || nested
	return text
}

func (s *scanner) children(f dirfd.Handle, c *contents, at inherited) {
	type subfolder struct {
		index int
		stat  Stat
	}
	var subfolders []subfolder
	for i := range c.before {
		old := &c.before[i]
		stat, err := f.Stat(old.Name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			c.set(i, Node{})
		case err != nil:
			c.set(i, Node{Name: old.Name, Flags: at.flags, Source: Unreadable})
		case stat.Mode.IsDir() && !isRepository(old.Name):
			subfolders = append(subfolders, subfolder{i, stat})
		default:
			c.set(i, s.leaf(old, stat, at))
		}
	}
	var running sync.WaitGroup
	for _, sub := range subfolders {
		inner := at
		inner.budget = (at.budget-len(c.before))/len(subfolders) - 1
		scan := func() { c.set(sub.index, s.folder(f, &c.before[sub.index], sub.stat, inner)) }
		select {
		case s.workers <- struct{}{}:
			running.Go(func() { scan(); <-s.workers })
		default:
			scan()
		}
	}
	running.Wait()
}
