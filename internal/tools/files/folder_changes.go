package files

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// shortenFolders puts one change in place of the many with which a folder is moved or deleted.
func (d *draft) shortenFolders(changes []tool.FileChange) []tool.FileChange {
	// A folder that holds another comes later, and takes all its files.
	for _, folder := range slices.Backward(d.folders) {
		changes = shortenFolder(changes, folder)
	}
	return changes
}

// shortenFolder still lists the first sensitive files and control files singly. The folder has the flags of all.
func shortenFolder(changes []tool.FileChange, folder tool.FileChange) []tool.FileChange {
	var short []tool.FileChange
	members, listed, content := 0, 0, sha256.New()
	for _, c := range changes {
		if !goesWith(c, folder) {
			short = append(short, c)
			continue
		}
		members++
		folder.Sensitive = folder.Sensitive || c.Sensitive
		folder.ControlFile = folder.ControlFile || c.ControlFile
		if (c.Sensitive || c.ControlFile) && listed < change.ListedInFolder {
			short = append(short, c)
			listed++
			continue
		}
		fmt.Fprintf(content, "%s\x00%s\x00", c.Path, c.Before)
	}
	if members <= change.ListedInFolder {
		return changes
	}
	// The sum binds an approval to the files that it does not name.
	folder.Files, folder.Before = members-listed, fmt.Sprintf("%x", content.Sum(nil))
	folder.AddNote(msg.New("note.whole_folder", "a folder of {count} files", members))
	return slices.Insert(short, 0, folder)
}

// goesWith says that nothing happens to a file but what happens to the folder.
func goesWith(c, folder tool.FileChange) bool {
	rest, inside := strings.CutPrefix(c.Path, folder.Path+"/")
	if !inside || c.Op != folder.Op || c.Files > 0 {
		return false
	}
	return c.Op == tool.Delete || c.From == folder.From+"/"+rest && c.Before == c.After
}
