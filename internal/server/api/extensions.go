package api

import (
	"time"

	"ambit/internal/extension"
	"ambit/internal/msg"
)

// AnyWorkspace names the workspace whose extensions count beside the user's own.
type AnyWorkspace struct {
	Workspace string `query:"workspace" typed:"path" doc:"An absolute path, or one under ~. Without it, or if it is not trusted, only the user's own extensions count."`
}

// ExtensionPage asks for a page of a list of extensions.
type ExtensionPage struct {
	AnyWorkspace
	Paging
}

// ExtensionBody is a body about extensions.
type ExtensionBody[T any] struct {
	AnyWorkspace
	Body T
}

// Source says where an extension comes from.
type Source struct {
	Scope string `json:"scope" enum:"builtin,home,workspace,server"`
	Path  string `json:"path,omitempty" doc:"Relative in the workspace, and absolute at home."`
}

// InstructionFile is a file of instructions that is in force.
type InstructionFile struct {
	Source
	Folder string `json:"folder,omitempty" doc:"Set for nested instructions, which a model gets when its work reaches this folder."`
	Text   string `json:"text" doc:"With secrets masked."`
}

// ExtensionProblem is a file, or a part of one, that is not used.
type ExtensionProblem struct {
	Kind      string       `json:"kind" enum:"instructions,memory,skills,commands,agents,hooks"`
	Path      string       `json:"path"`
	Reason    string       `json:"reason"`
	ReasonMsg *msg.Message `json:"reason_msg,omitempty"`
	Minor     bool         `json:"minor" doc:"Nothing is broken: it is overridden, or meant for another agent."`
}

// SlashCommand is what a message that starts with /name does.
type SlashCommand struct {
	Source
	Name         string `json:"name"`
	Kind         string `json:"kind" enum:"action,prompt,skill" doc:"The client carries out the actions new, model and undo. Every other command, compact too, is sent as a message's text."`
	Description  string `json:"description"`
	ArgumentHint string `json:"argument_hint,omitempty"`
}

// Subagent is a read-only helper to which a model can delegate.
type Subagent struct {
	Source
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Model       string   `json:"model,omitempty" doc:"Absent for that of the conversation."`
	AllTools    bool     `json:"all_tools" doc:"It has every reading tool, and tools is empty."`
	Tools       []string `json:"tools"`
	Skills      []string `json:"skills"`
}

// Runnable is a hook, or an MCP server that a file declares. It runs only while its hash is trusted.
type Runnable struct {
	Source
	Kind     string   `json:"kind" enum:"hook,server"`
	Name     string   `json:"name" doc:"For a hook, its event and matcher."`
	Runs     string   `json:"runs" doc:"Exactly what would be started or reached."`
	Scripts  []string `json:"scripts" doc:"The files whose content counts towards the hash."`
	Hash     string   `json:"hash"`
	Standing string   `json:"standing" enum:"new,trusted,declined" doc:"Whatever changes is new again."`
}

// RunnableTrust is the user's answer about a hook or a server.
type RunnableTrust struct {
	AnyWorkspace
	Hash string `path:"hash"`
	Body Verdict
}

// Verdict trusts or declines.
type Verdict struct {
	Trusted bool `json:"trusted"`
}

// Roots says where other agents keep their files, and what they call things.
type Roots extension.Roots

// Skill is a folder of instructions and resources.
type Skill struct {
	Source
	Name        string `json:"name"`
	Description string `json:"description"`
	Disabled    bool   `json:"disabled"`
	ForModel    bool   `json:"for_model" doc:"A model may choose it."`
	ForUser     bool   `json:"for_user" doc:"/name forces it."`
}

// SkillDetail is a skill with its text.
type SkillDetail struct {
	Skill
	Revised
	Files []string `json:"files" doc:"What else its folder holds."`
}

// Revised is a file's text, for editing.
type Revised struct {
	Text     string `json:"text" doc:"With secrets masked. A placeholder that stays in its place keeps its secret."`
	Revision string `json:"revision" doc:"Send it back as it came. If the file has changed since, saving fails as stale."`
}

// OneSkill names a skill.
type OneSkill struct {
	AnyWorkspace
	Name string `path:"name"`
}

// SkillBody is a body addressed to a skill.
type SkillBody[T any] struct {
	OneSkill
	Body T
}

// NewSkill is a skill to create.
type NewSkill struct {
	Scope       string `json:"scope" enum:"home,workspace"`
	Name        string `json:"name" doc:"Lower-case letters and digits, with single hyphens between them."`
	Description string `json:"description" doc:"What it does and when to use it."`
	Body        string `json:"body"`
}

// SkillSwitch disables a skill, or enables it.
type SkillSwitch struct {
	Disabled bool `json:"disabled"`
}

// SkillImport is one skill or a collection, to copy in.
type SkillImport struct {
	Scope   string `json:"scope" enum:"home,workspace"`
	Path    string `json:"path" typed:"path" minLength:"1" doc:"A folder or a zip archive, by its absolute path or under ~; with archive, only its file name."`
	Archive []byte `json:"archive,omitempty" doc:"A zip archive."`
	Replace bool   `json:"replace,omitempty" doc:"Overwrite skills with the same names, instead of failing as exists."`
}

// ImportedSkills is what an import did.
type ImportedSkills struct {
	Names   []string           `json:"names"`
	LeftOut []ExtensionProblem `json:"left_out"`
}

// DeletedSkill says how to get a skill back.
type DeletedSkill struct {
	UndoIn string `json:"undo_in" doc:"The workspace among whose changes the deletion can be undone."`
}

// Memory is what the model is sent in every conversation.
type Memory struct {
	Revised
	Path  string `json:"path"`
	Limit int    `json:"limit" doc:"The largest size that is used, in bytes."`
}

// MemoryEdit is a change that was made to the memory.
type MemoryEdit struct {
	ID           string    `json:"id"`
	Conversation string    `json:"conversation,omitempty" doc:"Absent if the user made it."`
	Title        string    `json:"title"`
	Time         time.Time `json:"time"`
	Diff         string    `json:"diff"`
	Undone       bool      `json:"undone"`
}
