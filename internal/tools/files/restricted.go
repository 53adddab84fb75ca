package files

import (
	"fmt"

	"ambit/internal/workspace"
)

// checkReadable refuses a path that a rule denies, before anything shows whether it exists. The gate asks for one that needs approval.
func (t *toolset) checkReadable(path workspace.Path) error {
	if rule := t.Workspace.Rules().Unreadable().FindPath(path); rule != nil && !rule.Asks {
		return refusal(rule, path)
	}
	return nil
}

// checkWritable also holds back a change to a file that may be read only with approval, since a failed edit quotes the file.
func (d *draft) checkWritable(path workspace.Path) error {
	rules := d.Workspace.Rules()
	if rule := rules.FindPath(path); rule != nil && !rule.Asks {
		return refusal(rule, path)
	}
	if rule := rules.Unreadable().FindPath(path); rule != nil && d.seenFileAt(path.Name()) == nil {
		if _, err := path.Root.Lstat(path.Rel); err == nil {
			return fmt.Errorf("%s needs the user's approval under the rule %s. Call read_file on it first", display(path.Name()), rule.Name)
		}
	}
	return nil
}

// checkMembers refuses to move or delete a folder whole if a rule covers any of its files, where they are or would be.
func (d *draft) checkMembers(folder workspace.Path, names []string) error {
	rules := d.Workspace.Rules()
	for _, name := range names {
		if rule := rules.FindPath(folder.Join(name)); rule != nil {
			return fmt.Errorf("the rule %s covers files in %s, so the folder cannot be moved or deleted whole", rule.Name, display(folder.Name()))
		}
	}
	return nil
}

func refusal(rule *workspace.PathRule, path workspace.Path) error {
	return fmt.Errorf("Denied: %w. Do not try another way to it", rule.Refusal(display(path.Name())))
}
