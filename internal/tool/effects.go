package tool

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"ambit/internal/msg"
)

// Effects says what an Action would do. Policy judges it, the user is shown it
// and an approval is bound to its hash. Its JSON form is stored in the event
// log, so it holds no secret. Paths are relative to the workspace, with slashes.
// The zero value reads nothing sensitive and changes nothing.
type Effects struct {
	// SensitiveReads lists the sensitive files whose content the model would get.
	SensitiveReads []string      `json:"sensitive_reads,omitempty"`
	Files          []FileChange  `json:"files,omitempty"`
	Command        *Command      `json:"command,omitempty"`
	Commit         *Commit       `json:"commit,omitempty"`
	Send           *Send         `json:"send,omitempty"`
	HostAccess     *HostAccess   `json:"host_access,omitempty"`
	Browser        *BrowserUse   `json:"browser,omitempty"`
	Post           *Post         `json:"post,omitempty"`
	Remote         *Remote       `json:"remote,omitempty"`
	Memory         *MemoryChange `json:"memory,omitempty"`
	Schedule       *Schedule     `json:"schedule,omitempty"`
	// Unprotected lists where the action could destroy files of the user's that undo cannot save first.
	Unprotected []Unprotected `json:"unprotected,omitempty"`
	// AlwaysAsks, if set, makes the action ask whatever the approval mode and the rules.
	// It names the reason: one of the values of a question's why_code.
	AlwaysAsks string `json:"always_asks,omitempty"`
	// Warnings name the promises that cannot be kept for this action, such as
	// files that undo does not cover.
	Warnings    []string       `json:"warnings,omitempty"`
	WarningsMsg []*msg.Message `json:"warnings_msg,omitempty"`
}

// Warn adds to Warnings.
func (e *Effects) Warn(warnings ...*msg.Message) {
	e.Warnings = append(e.Warnings, msg.Texts(warnings)...)
	e.WarningsMsg = append(e.WarningsMsg, warnings...)
}

// Hash identifies the effects. Messages only repeat the text beside them, and
// are left out, so that a hash which was stored without them still fits.
func (e Effects) Hash() string {
	encoded, _ := json.Marshal(e) // Effects holds only strings, numbers and booleans
	sum := sha256.Sum256(msg.Strip(encoded))
	return hex.EncodeToString(sum[:])
}

// Op is what happens to a file.
type Op string

// The values of Op.
const (
	Create Op = "create"
	Modify Op = "modify"
	Delete Op = "delete"
	Move   Op = "move"
)

// FileChange is a change to one file.
type FileChange struct {
	Op Op `json:"op"`
	// Path is the file that changes, after symbolic links; for Move, its new name.
	Path string `json:"path"`
	// From is a moved file's old name.
	From string `json:"from,omitempty"`
	// Via is the symbolic link through which Path was named.
	Via string `json:"via,omitempty"`
	// Before and After are SHA-256 sums in hex, empty where there is no file.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Diff is the masked hunks of a unified diff, without file headers.
	Diff    string `json:"diff,omitempty"`
	Added   int    `json:"added,omitempty"`
	Removed int    `json:"removed,omitempty"`
	// Files, if set, says that Path is a folder which stands for that many changed files: one of installed
	// packages or build output, or a large one that is moved or deleted whole.
	Files int `json:"files,omitempty" doc:"Set if path is a folder that stands for its files, such as installed packages: how many changed in it."`
	// Note says what the diff cannot, such as "binary" or "mode 0644 to 0755".
	Note    string       `json:"note,omitempty"`
	NoteMsg *msg.Message `json:"note_msg,omitempty"`
	// Sensitive: Path, From or Via is a sensitive file.
	Sensitive bool `json:"sensitive,omitempty"`
	// ControlFile says that later runs obey Path, From or Via, or that Git runs it.
	ControlFile bool `json:"steers,omitempty"`
}

// Name is Path, with a slash at the end if it stands for the files in a folder.
func (c FileChange) Name() string {
	if c.Files > 0 {
		return c.Path + "/"
	}
	return c.Path
}

// AddNote adds to Note.
func (c *FileChange) AddNote(note *msg.Message) {
	c.NoteMsg = msg.Join(", ", c.NoteMsg, note)
	c.Note = c.NoteMsg.Error()
}

// Sandbox is how strongly a command is confined.
type Sandbox string

// The levels of Sandbox.
const (
	SandboxFull    Sandbox = "full"
	SandboxReduced Sandbox = "reduced"
	SandboxOff     Sandbox = "off"
)

// Command is a process to start. Exactly one of Argv and Script is set.
type Command struct {
	Argv   []string `json:"argv,omitempty"`
	Script string   `json:"script,omitempty"`
	// Programs lists what would run: one entry for Argv, one for each simple command of Script.
	Programs []Program `json:"programs,omitempty"`
	// Dynamic, if not empty, says why Programs does not tell the whole story
	// (a variable, a substitution, a glob, a redirection to a file).
	Dynamic    string       `json:"dynamic,omitempty"`
	DynamicMsg *msg.Message `json:"dynamic_msg,omitempty"`
	// Dir is the working directory; empty for the workspace's root.
	Dir string `json:"dir,omitempty"`
	// Env lists the NAME=value pairs that the call adds, sorted.
	Env            []string `json:"env,omitempty"`
	Stdin          string   `json:"stdin,omitempty"`
	TimeoutSeconds int      `json:"timeout_s,omitempty"`
	Background     bool     `json:"background,omitempty"`
	Network        bool     `json:"network,omitempty"`
	Unsandboxed    bool     `json:"unsandboxed,omitempty"`
	// Terminal says that it has a terminal, in the background.
	Terminal bool `json:"terminal,omitempty"`
	// Input, if set, says that the command is running already, and that the action is to type this into it.
	Input *Input `json:"input,omitempty" doc:"Set if the command is running already, and the action is to type this into it."`
	// Grants lists the sandbox grants that it asks for beyond those that commands have.
	Grants []string `json:"grants,omitempty"`
	// ReadOnly says that the sandbox keeps it from changing the user's files and from reaching any server.
	ReadOnly bool `json:"read_only,omitempty"`
	// Sandbox is the level in force for this command.
	Sandbox Sandbox `json:"sandbox"`
}

// Input is what is typed into a command's terminal: Text, and then Keys.
type Input struct {
	// Terminal is the ID of the background command.
	Terminal int      `json:"terminal"`
	Text     string   `json:"text,omitempty"`
	Keys     []string `json:"keys,omitempty"`
	// Sent is both as the terminal gets them, with a line feed for Enter.
	Sent string `json:"sent"`
	// Earlier is what was sent since the last whole line.
	Earlier string `json:"earlier,omitempty" doc:"What was sent since the last whole line."`
}

// Brief is the input on one line, with ⏎ for each line break.
func (i Input) Brief() string {
	return strings.TrimSpace(strings.ReplaceAll(i.Text, "\n", "⏎") + " " + strings.Join(i.Keys, " "))
}

// Program is one program with its arguments.
type Program struct {
	// Executable is the absolute path that Argv[0] resolves to, or "builtin:NAME" for a shell's own command.
	Executable string   `json:"executable"`
	Argv       []string `json:"argv"`
	// Env lists the NAME=value words that a script puts before it.
	Env []string `json:"env,omitempty"`
}

// Commit is a Git commit to make.
type Commit struct {
	Message string `json:"message"`
	Branch  string `json:"branch"`
	// NewBranch says that Branch is created first.
	NewBranch bool `json:"new_branch,omitempty"`
	// Amends is the commit that this one replaces, and to which Files are added.
	Amends string `json:"amends,omitempty" doc:"The commit that this one replaces."`
	// Signed says that the user's key signs it, outside the sandbox.
	Signed bool         `json:"signed,omitempty" doc:"The user's key signs it."`
	Files  []FileChange `json:"files"`
	// Hooks lists the repository's hooks that would run, at the level Sandbox.
	Hooks   []string `json:"hooks,omitempty"`
	Sandbox Sandbox  `json:"sandbox"`
}

// Remote is a call to a tool of an MCP server. What that does is up to the server.
type Remote struct {
	Server string `json:"server"`
	// Identity is the hash of the server's definition, so that a rule does not pass to another server of that name.
	Identity string `json:"identity"`
	// Tool is the server's own name for it.
	Tool string `json:"tool"`
	// Arguments is all that the server is sent, as indented JSON.
	Arguments string `json:"arguments"`
}

// MemoryChange is a change to what the model is sent in every conversation.
type MemoryChange struct {
	File FileChange `json:"file"`
	// Whole says that nothing of what the memory held would be left.
	Whole bool `json:"whole,omitempty"`
}

// Unprotected is a file that undo cannot save ahead of a command, or a folder that holds such files.
type Unprotected struct {
	// Path ends in a slash for a folder. The workspace itself is "./".
	Path   string       `json:"path"`
	Why    string       `json:"why"`
	WhyMsg *msg.Message `json:"why_msg,omitempty"`
}

// HostAccess is a running command's first connection to a host. Anything that the command can read may go there.
type HostAccess struct {
	// Host is the whole host in lower-case ASCII, with its port unless that is 80 or 443.
	Host string `json:"host"`
	// Registries is set if Host is a package registry. It lists them all, since one answer covers them.
	Registries []string `json:"registries,omitempty"`
	// Command is the first line of the command.
	Command string `json:"command"`
}

// BrowserUse is a page being opened, given input or looked at in the sandboxed browser.
type BrowserUse struct {
	// Host is the outside site that the page belongs to, as in HostAccess. It is empty for the conversation's loopback.
	Host string `json:"host,omitempty" doc:"The outside site. Absent for a page on the conversation's own loopback."`
	URL  string `json:"url"`
	// Opens says that URL is to be opened. Otherwise it is the page that is open.
	Opens bool `json:"opens,omitempty"`
	// Input is all that the page is given, such as a click or typed text.
	Input string `json:"input,omitempty"`
}

// Send is data leaving this machine.
type Send struct {
	// Host is the whole host in lower-case ASCII, with its port unless that is the scheme's default.
	Host string `json:"host"`
	// URL is set for a fetch: all that leaves, in the form that egress.NormalURL gives.
	URL string `json:"url,omitempty"`
	// Content is whatever else leaves, such as a search query.
	Content string `json:"content,omitempty"`
	// OwnService says that this is a read from a service that the user set up.
	OwnService bool `json:"own_service,omitempty"`
}
