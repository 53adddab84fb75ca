package api

import "ambit/internal/msg"

// ConversationWorktree is the folder and branch of a conversation's own.
type ConversationWorktree struct {
	Workspace string `json:"workspace" doc:"The user's folder, of which the conversation's is a worktree."`
	Branch    string `json:"branch"`
}

// WorktreePage asks for a page of a conversation's worktree's changes.
type WorktreePage struct {
	InConversation
	Paging
}

// WorktreeClosing says what is to become of a conversation's worktree.
type WorktreeClosing struct {
	Action string `json:"action" enum:"apply,keep,discard" doc:"Make the changes in the user's folder, commit them to the branch, or drop them."`
	GoalReview
}

// ClosedWorktree is what became of it.
type ClosedWorktree struct {
	ConversationWorktree
	Run        string         `json:"run,omitempty" doc:"The run that changed the user's folder, which can be undone."`
	Files      []string       `json:"files" doc:"Those that were changed there."`
	Merged     []string       `json:"merged" doc:"Those of them that the user had changed too."`
	Omitted    []string       `json:"omitted" doc:"What was no part of the result, each with the reason and where it is kept."`
	OmittedMsg []*msg.Message `json:"omitted_msg,omitempty"`
}
