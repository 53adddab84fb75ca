// Package transfer moves a user's data to another data folder, as one file of JSON lines.
//
// An export holds all but saved keys, undo data and what only makes sense on one machine; the inventory
// in this package's tests lists each table, setting and folder with its fate. An import treats the
// file as somebody else's: it only adds, writes only in the data folder, and adds a Permission only
// if asked to. Its Report accounts for whatever it does not add.
package transfer

import (
	"ambit/internal/connect/mcp"
	"ambit/internal/endpoint"
	"ambit/internal/extension"
	"ambit/internal/redact"
	"ambit/internal/store"
)

// Home is an open data folder.
type Home struct {
	Store     *store.Store
	Providers endpoint.Registry
	MCP       *mcp.Manager
	// Library has no workspace.
	Library *extension.Library
	// Masker knows Ambit's own credentials.
	Masker *redact.Masker
	// Scratch returns the scratch folder of a conversation.
	Scratch func(conversation string) string
}

// Item names something in an export.
type Item struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// The kinds of Item and Permission, beside those of extension.Portable.
const (
	KindAutomation     = "automation"
	KindConnection     = "connection"
	KindFile           = "file"
	KindGrant          = "grant"
	KindLanguageServer = "language_server"
	KindMCP            = "mcp"
	KindMemory         = "memory"
	KindModel          = "model"
	KindPrice          = "price"
	KindProvider       = "provider"
	KindRecipe         = "recipe"
	KindRelay          = "relay"
	KindRoots          = "roots"
	KindRule           = "rule"
	KindSearch         = "search"
	KindSetting        = "setting"
	KindSwitchedOff    = "switched_off"
	KindTrust          = "trust"
	KindWallet         = "wallet"
	KindWebhook        = "webhook"
)

// Report is what an import did, or would.
type Report struct {
	// Existing counts the conversations that are here already.
	Conversations, Existing, Goals, Prices, Automations int
	// Added is all else that needs no consent.
	Added       []Item
	Permissions []Permission
	// Kept is what was not added, because something stands in its place here.
	Kept []Item
	// SignIn is what needs a key, a sign-in or a download before it works here.
	SignIn []Item
	// LeftOut is what had to stay on the other machine.
	LeftOut []Item
}
