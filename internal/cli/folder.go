package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"ambit/internal/app"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/terminal"

	"github.com/spf13/cobra"
)

func workspaceFlag(command *cobra.Command, dir *string) {
	command.PersistentFlags().StringVar(dir, "workspace", "", "the `folder` to work in (default: the current folder)")
}

// realFolder returns the real path of dir, or of the current folder.
func realFolder(dir string) (string, error) { return app.RealFolder(cmp.Or(dir, ".")) }

// enclosingWorkspace is realFolder, except that from inside a workspace that has had
// a conversation, and without dir, it returns that workspace.
func (cl *commandLine) enclosingWorkspace(ctx context.Context, dir string) (string, error) {
	start, err := realFolder(dir)
	if err != nil || dir != "" {
		return start, err
	}
	for at := start; at != filepath.Dir(at); at = filepath.Dir(at) {
		if found, err := cl.Store.Conversations(ctx, at, 1); err != nil || len(found) > 0 {
			return at, err
		}
	}
	return start, nil
}

// inEnclosingWorkspace runs do in the workspace that enclosingWorkspace finds.
func (cl *commandLine) inEnclosingWorkspace(ctx context.Context, dir string, do func(*app.Folder) error) error {
	dir, err := cl.enclosingWorkspace(ctx, dir)
	if err != nil {
		return err
	}
	return cl.InFolder(ctx, dir, do)
}

// optionalFolder is realFolder for a flag that narrows a list: it leaves an empty one empty.
func optionalFolder(dir string) (string, error) {
	if dir == "" {
		return "", nil
	}
	return realFolder(dir)
}

// writableFolders returns the real paths of the folders of --write-dir.
func (cl *commandLine) writableFolders(dirs []string) (folders []string, _ error) {
	for _, dir := range dirs {
		folder, err := cl.WritableFolder(dir)
		if err != nil {
			return nil, err
		}
		folders = append(folders, folder)
	}
	return folders, nil
}

// mentionDroppedFolders tells of the folders that a resumed conversation could change before, and now cannot.
func (cl *commandLine) mentionDroppedFolders(ctx context.Context, p *plan) {
	for _, dir := range p.lastWritable {
		grants, _ := cl.Store.Grants(ctx, p.workspace) // the run reports a store that cannot be read
		if !slices.Contains(p.writable, dir) && !slices.Contains(grants, app.WriteDirGrant(dir)) {
			cl.err.Say(msg.New("cli.dropped_folder", "The last run could also change another folder. To go on there, pass {flag}.", terminal.Name(proc.Join([]string{"--write-dir", dir}))))
		}
	}
}
