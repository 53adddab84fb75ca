package api

import (
	"time"

	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/tool"
)

// InWorkspace names a workspace.
type InWorkspace struct {
	Workspace string `query:"workspace" typed:"path" required:"true" minLength:"1" doc:"An absolute path, or one under ~."`
}

// WorkspaceBody is a body addressed to a workspace.
type WorkspaceBody[T any] struct {
	InWorkspace
	Body T
}

// WorkspacePage asks for a page of one of a workspace's lists.
type WorkspacePage struct {
	InWorkspace
	Paging
}

// Browse asks for the folders in a folder.
type Browse struct {
	Paging
	Path   string `query:"path" typed:"path" doc:"Absolute, or starting with ~. Default: the user's home."`
	Hidden bool   `query:"hidden" doc:"Include names that start with a dot."`
}

// FolderListing is a page of the folders in a folder.
type FolderListing struct {
	Path   string `json:"path" doc:"The folder's real path."`
	Parent string `json:"parent,omitempty"`
	Page[Folder]
}

// Folder is a folder that could be a workspace.
type Folder struct {
	Name       string `json:"name"`
	Path       string `json:"path"`
	Repository bool   `json:"repository"`
}

// Workspace is a folder, and how it is trusted.
type Workspace struct {
	Path     string          `json:"path" doc:"The real path, by which conversations name it."`
	Name     string          `json:"name"`
	Trusted  bool            `json:"trusted"`
	Approval policy.Approval `json:"approval,omitempty"`
	Sandbox  tool.Sandbox    `json:"sandbox,omitempty" doc:"Absent for the best level that works."`
	Grants   []string        `json:"grants" doc:"The sandbox profile."`
	Missing  bool            `json:"missing,omitempty" doc:"The folder is no longer there."`
}

// WorkspaceReview is what to know before trusting a folder.
type WorkspaceReview struct {
	Workspace
	Repository             bool            `json:"repository"`
	PartOf                 string          `json:"part_of,omitempty" doc:"The repository of which runs could change only this part. The grant write-dir: adds the rest."`
	Instructions           string          `json:"instructions,omitempty" doc:"The AGENTS.md that a model would follow."`
	InstructionsProblem    string          `json:"instructions_problem,omitempty"`
	InstructionsProblemMsg *msg.Message    `json:"instructions_problem_msg,omitempty"`
	Steering               []string        `json:"steering" doc:"What in the top folder steers an assistant, or is run by Git."`
	Sensitive              []string        `json:"sensitive" doc:"What in the top folder is kept from the model."`
	BestSandbox            tool.Sandbox    `json:"best_sandbox"`
	SandboxProblem         string          `json:"sandbox_problem,omitempty" doc:"Why best_sandbox is not full."`
	SandboxProblemMsg      *msg.Message    `json:"sandbox_problem_msg,omitempty"`
	Recommended            policy.Approval `json:"recommended"`
}

// Trust says how to trust a folder.
type Trust struct {
	Approval policy.Approval `json:"approval"`
	Sandbox  tool.Sandbox    `json:"sandbox,omitempty" doc:"Absent for the best level that works."`
}

// NewGrant opens one thing to a workspace's commands.
type NewGrant struct {
	Grant string `json:"grant" doc:"port:5432, socket:PATH, env:NAME, file:.env, folder:PATH, folder-rw:PATH or write-dir:PATH."`
}

// OneGrant names a grant.
type OneGrant struct {
	InWorkspace
	Grant string `query:"grant" required:"true"`
}

// Tree asks for what is in one folder of a workspace.
type Tree struct {
	WorkspacePage
	Path string `query:"path" default:"."`
}

// TreeEntry is something in a folder.
type TreeEntry struct {
	Name      string `json:"name"`
	Path      string `json:"path" doc:"Relative to the workspace, with slashes."`
	Kind      string `json:"kind" enum:"folder,file,link,other"`
	Size      int64  `json:"size"`
	Ignored   bool   `json:"ignored,omitempty"`
	Sensitive bool   `json:"sensitive,omitempty" doc:"It cannot be opened or attached."`
}

// OneFile names a file of a workspace.
type OneFile struct {
	Workspace    string `query:"workspace" typed:"path" doc:"An absolute path, or one under ~."`
	Conversation string `query:"conversation" maxLength:"64" doc:"In place of workspace: the file is in this conversation's workspace, scratch folder or temporary folder."`
	Path         string `query:"path" required:"true"`
}

// ScratchFile names a file in the scratch folder of a conversation without a workspace.
type ScratchFile struct {
	InConversation
	Path string `query:"path" required:"true"`
}

// OnePage names a page of a PDF.
type OnePage struct {
	OneFile
	Page int `query:"page" required:"true" minimum:"1" maximum:"1000000"`
}

// PagePreview is a page of a PDF as it may be shown.
type PagePreview struct {
	Pages  int        `json:"pages" doc:"How many the file has."`
	Text   string     `json:"text" doc:"With secrets masked."`
	Masked bool       `json:"masked,omitempty" doc:"The page holds a secret, so it has no image."`
	Image  *llm.Image `json:"image,omitempty"`
}

// FileNames are names that may be those of files.
type FileNames struct {
	Names []string `json:"names" maxItems:"200"`
}

// NamedFiles has those of the names that mean a file which can be shown.
type NamedFiles struct {
	Files []NamedFile `json:"files"`
}

// NamedFile is the file that a name means.
type NamedFile struct {
	Name    string `json:"name" doc:"As it was given."`
	Path    string `json:"path"`
	Version string `json:"version" doc:"Changes when the file does."`
}

// Preview is a file as it may be shown.
type Preview struct {
	Path      string     `json:"path"`
	Size      int64      `json:"size"`
	Version   string     `json:"version" doc:"Changes when the file does."`
	Kind      string     `json:"kind" enum:"text,image,pdf,binary"`
	Text      string     `json:"text,omitempty" doc:"With secrets masked."`
	Truncated bool       `json:"truncated,omitempty" doc:"text is only the file's start."`
	Image     *llm.Image `json:"image,omitempty"`
}

// Find asks for the files whose paths are most like a query.
type Find struct {
	WorkspacePage
	Query string `query:"q" maxLength:"200"`
}

// FoundFile is a file that matched.
type FoundFile struct {
	Path  string `json:"path"`
	Spans []Span `json:"spans" doc:"The path in pieces."`
}

// GitStatus is a page of the files that Git finds changed.
type GitStatus struct {
	Branch    string `json:"branch" doc:"Empty when detached."`
	Upstream  string `json:"upstream,omitempty"`
	Ahead     int    `json:"ahead"`
	Behind    int    `json:"behind"`
	Operation string `json:"operation,omitempty" enum:"rebase,merge,cherry-pick,revert" doc:"What is in progress."`
	Page[GitFile]
}

// GitFile is a changed file.
type GitFile struct {
	Path      string  `json:"path"`
	From      string  `json:"from,omitempty"`
	Staged    tool.Op `json:"staged,omitempty"`
	Unstaged  tool.Op `json:"unstaged,omitempty"`
	Untracked bool    `json:"untracked,omitempty"`
	Conflict  bool    `json:"conflict,omitempty"`
	Sensitive bool    `json:"sensitive,omitempty"`
}

// GitDiff asks for the diffs of changed files.
type GitDiff struct {
	WorkspacePage
	Path  string `query:"path" doc:"One file or folder."`
	Scope string `query:"scope" enum:"all,staged,unstaged" default:"all" doc:"all and unstaged include untracked files."`
}

// ChangeFilter narrows the list of runs that changed a workspace.
type ChangeFilter struct {
	WorkspacePage
	Conversation string `query:"conversation"`
}

// ChangedRun is a run that changed files.
type ChangedRun struct {
	ID           string    `json:"id"`
	Conversation string    `json:"conversation"`
	Title        string    `json:"title"`
	Time         time.Time `json:"time"`
	Files        int       `json:"files"`
	Undone       string    `json:"undone" enum:"no,partly,wholly"`
	Damaged      bool      `json:"damaged,omitempty"`
}

// RunPage asks for a page of a run's changes.
type RunPage struct {
	WorkspacePage
	Run string `path:"run"`
}

// RunChanges is a page of a run's net changes.
type RunChanges struct {
	Run          ChangedRun     `json:"run"`
	Uncovered    []string       `json:"uncovered" doc:"What changed but cannot be undone, each with the reason."`
	UncoveredMsg []*msg.Message `json:"uncovered_msg,omitempty"`
	Page[ChangedFile]
}

// ChangedFile is a run's net change to one file.
type ChangedFile struct {
	tool.FileChange
	How    string `json:"how" enum:"edit,command,background,crash"`
	Undone bool   `json:"undone"`
}

// RunSelection is a selection addressed to a run.
type RunSelection struct {
	InWorkspace
	Run  string `path:"run"`
	Body Selection
}

// Selection says what of a run to undo or redo. By default, all.
type Selection struct {
	Paths     []string `json:"paths,omitempty"`
	Keep      []string `json:"keep,omitempty"`
	Confirmed bool     `json:"confirmed,omitempty" doc:"Also undo changes that the user may have made."`
}

// Restoration is what an undo, a redo or a rewind did to files.
type Restoration struct {
	Restored  []string       `json:"restored"`
	Conflicts []Conflict     `json:"conflicts" doc:"Files that were left alone."`
	Notes     []string       `json:"notes"`
	NotesMsg  []*msg.Message `json:"notes_msg,omitempty"`
}

// Conflict is a file that was left alone.
type Conflict struct {
	Path      string       `json:"path"`
	Reason    string       `json:"reason"`
	ReasonMsg *msg.Message `json:"reason_msg,omitempty"`
}

// RuleFilter narrows the list of saved rules.
type RuleFilter struct {
	Paging
	Workspace string `query:"workspace" typed:"path"`
}

// Rule lets an action run unasked in one workspace.
type Rule struct {
	ID         int64  `json:"id"`
	Workspace  string `json:"workspace"`
	Rule       string `json:"rule"`
	Executable string `json:"executable,omitempty"`
}

// NewRule is a rule to add.
type NewRule struct {
	Rule string `json:"rule" doc:"Such as edit:src/**, run-prefix:go test or fetch:example.com."`
}

// OneRule names a rule.
type OneRule struct {
	ID int64 `path:"id"`
}
