package server

import "ambit/internal/event"

// addRoutes is the table of the API. The device's models, extensions, connections, MCP servers, goals and automations have theirs beside their handlers.
func (s *Server) addRoutes(r *router) {
	r.tag = "access"
	route(r, "POST /session", "signIn", s.signIn, "Exchange a sign-in link's one-time code for a token", public)
	routeAction(r, "DELETE /session", "signOut", s.signOut, "Revoke the token of this request")
	route(r, "POST /session/links", "createSignInLink", s.createSignInLink, "Make a fresh sign-in link")
	route(r, "GET /state", "getState", s.getState, "Say what is set up")
	route(r, "GET /doctor/findings", "listFindings", s.listFindings, "Say what works on this machine")
	route(r, "POST /vault/unlock", "unlockVault", s.unlockVault, "Unlock the vault, or create it with a passphrase", changes(event.TopicVault))

	r.tag = "conversations"
	routeDownload(r, "GET /events", "streamEvents", s.streamEvents, "Follow everything that happens, as server-sent events", streams("text/event-stream"))
	route(r, "GET /conversations", "listConversations", s.listConversations, "List conversations: pinned ones, then the most recently active")
	route(r, "POST /conversations", "createConversation", s.createConversation, "Start a conversation", large, changes(event.TopicConversations))
	route(r, "GET /conversations/{id}", "getConversation", s.getConversation, "Get a conversation")
	route(r, "PATCH /conversations/{id}", "updateConversation", s.updateConversation, "Rename, pin, archive or set up a conversation", changes(event.TopicConversations))
	routeAction(r, "DELETE /conversations/{id}", "deleteConversation", s.deleteConversation, "Stop a conversation and delete it for good", changes(event.TopicConversations))
	route(r, "GET /conversations/{id}/worktree/diff", "getWorktreeDiff", s.getWorktreeDiff, "Show all that has changed in a conversation's worktree")
	route(r, "POST /conversations/{id}/worktree/close", "closeWorktree", s.closeWorktree, "Apply, keep or discard a conversation's worktree", changes(event.TopicConversations))
	route(r, "GET /conversations/{id}/events", "listEvents", s.listEvents, "List a conversation's stored events, newest first")
	route(r, "GET /conversations/{id}/usage", "getUsage", s.getUsage, "Total a conversation's tokens and cost")
	routeDownload(r, "GET /conversations/{id}/export", "exportConversation", s.exportConversation, "Export a conversation", streams("text/markdown", jsonLines))
	route(r, "GET /search", "searchHistory", s.searchHistory, "Search all messages, newest first")

	r.tag = "runs"
	routeAction(r, "POST /conversations/{id}/messages", "sendMessage", s.sendMessage, "Send a message", large, changes(event.TopicConversations))
	route(r, "GET /conversations/{id}/queue/{message}", "getQueuedMessage", s.getQueuedMessage, "Get a queued message with its attachments")
	routeAction(r, "POST /conversations/{id}/queue/{message}/send", "sendQueuedMessage", s.sendQueuedMessage, "Start a run with a queued message")
	routeAction(r, "DELETE /conversations/{id}/queue/{message}", "unqueueMessage", s.unqueueMessage, "Take back a queued message")
	routeAction(r, "POST /conversations/{id}/stop", "stopRun", s.stopRun, "Stop the run under way")
	routeAction(r, "POST /conversations/{id}/retry", "retryRun", s.retryRun, "Carry on after a failure, a limit or an interruption")
	routeAction(r, "POST /conversations/{id}/answers", "answerQuestion", s.answerQuestion, "Answer the waiting question", changes(event.TopicRules))
	route(r, "POST /conversations/{id}/rewind", "rewind", s.rewind, "Go back to before a message")
	route(r, "GET /conversations/{id}/background/{command}/output", "getBackgroundOutput", s.getBackgroundOutput, "Read a background command's output")
	routeAction(r, "POST /conversations/{id}/background/{command}/stop", "stopBackground", s.stopBackground, "Stop a background command")
	route(r, "POST /conversations/{id}/forwards", "forwardPort", s.forwardPort, "Open a port of the commands' loopback to the browser")

	r.tag = "models"
	route(r, "GET /providers", "listProviders", s.listProviders, "List the saved providers")
	route(r, "PUT /providers/{name}", "saveProvider", s.saveProvider, "Add or change a provider", changes(event.TopicProviders))
	routeAction(r, "DELETE /providers/{name}", "removeProvider", s.removeProvider, "Forget a provider and delete its key", changes(event.TopicProviders))
	route(r, "POST /providers/{name}/test", "testProvider", s.testProvider, "Try a provider and a key without saving them, by listing its models")
	route(r, "GET /providers/{name}/models", "listModels", s.listModels, "Ask a provider for its models")
	route(r, "POST /providers/{name}/sign-in", "beginProviderSignIn", s.beginProviderSignIn, "Begin a sign-in that saves the provider, and get the page to open")
	route(r, "POST /providers/{name}/sign-in/answer", "finishProviderSignIn", s.finishProviderSignIn, "Wait for a sign-in, or finish it with the address at which the browser ended")
	routeAction(r, "DELETE /providers/{name}/sign-in", "cancelProviderSignIn", s.cancelProviderSignIn, "Give up a sign-in")
	route(r, "GET /provider-presets", "listPresets", s.listPresets, "List the well-known services")
	route(r, "POST /discovery", "discoverServers", s.discoverServers, "Look for model services on this machine")
	route(r, "GET /prices", "listPrices", s.listPrices, "List the prices that the user has set")
	route(r, "PUT /prices", "savePrice", s.savePrice, "Set a model's price", changes(event.TopicPrices))
	routeAction(r, "DELETE /prices", "removePrice", s.removePrice, "Forget a model's price", changes(event.TopicPrices))

	r.tag = "workspaces"
	route(r, "GET /folders", "listFolders", s.listFolders, "List the folders in a folder")
	route(r, "GET /workspaces", "listWorkspaces", s.listWorkspaces, "List the trusted folders")
	route(r, "GET /workspaces/review", "reviewWorkspace", s.reviewWorkspace, "Describe a folder, trusted or not")
	route(r, "PUT /workspaces/trust", "trustWorkspace", s.trustWorkspace, "Trust a folder, or change how", changes(event.TopicWorkspaces))
	routeAction(r, "DELETE /workspaces/trust", "revokeTrust", s.revokeTrust, "Stop trusting a folder, and drop its grants and rules", changes(event.TopicWorkspaces, event.TopicRules))
	route(r, "POST /workspaces/grants", "addGrant", s.addGrant, "Add to a folder's sandbox profile", changes(event.TopicWorkspaces))
	routeAction(r, "DELETE /workspaces/grants", "removeGrant", s.removeGrant, "Take a grant back", changes(event.TopicWorkspaces))
	route(r, "GET /rules", "listRules", s.listRules, "List the saved rules")
	route(r, "POST /rules", "addRule", s.addRule, "Add a saved rule", changes(event.TopicRules))
	routeAction(r, "DELETE /rules/{id}", "removeRule", s.removeRule, "Revoke a saved rule", changes(event.TopicRules))

	r.tag = "files"
	route(r, "GET /files/tree", "listFiles", s.listFiles, "List one folder, its folders first")
	route(r, "GET /files/preview", "previewFile", s.previewFile, "Show a file")
	route(r, "GET /files/page", "previewPage", s.previewPage, "Show a page of a PDF")
	routeDownload(r, "GET /conversations/{id}/files/download", "downloadFile", s.downloadFile, "Download a file of a conversation's scratch folder", streams(anyBytes))
	route(r, "POST /conversations/{id}/files/lookup", "lookUpFiles", s.lookUpFiles, "Say which names mean files that a conversation can show")
	route(r, "GET /files/find", "findFiles", s.findFiles, "Find files by a few letters of their paths, best first")
	route(r, "GET /git/status", "getGitStatus", s.getGitStatus, "Get the branch and the changed files")
	route(r, "GET /git/diff", "getGitDiff", s.getGitDiff, "Get the diffs of the changed files")
	route(r, "GET /changes", "listChangedRuns", s.listChangedRuns, "List the runs that changed files, newest first")
	route(r, "GET /changes/{run}", "getRunChanges", s.getRunChanges, "Get a run's changes")
	route(r, "POST /changes/{run}/undo", "undoRun", s.undoRun, "Take back a run's changes")
	route(r, "POST /changes/{run}/redo", "redoRun", s.redoRun, "Make undone changes again")

	s.addDeviceRoutes(r)
	s.addBrowserRoutes(r)
	s.addExtensionRoutes(r)
	s.addConnectionRoutes(r)
	s.addMCPRoutes(r)
	s.addGoalRoutes(r)
	s.addAutomationRoutes(r)

	r.tag = "settings"
	route(r, "GET /settings", "getSettings", s.getSettings, "Get the settings")
	route(r, "PATCH /settings", "updateSettings", s.updateSettings, "Change settings", changes(event.TopicSettings, event.TopicProviders))
	route(r, "PUT /settings/search", "setSearchService", s.setSearchService, "Choose the web search service", changes(event.TopicSettings))
	routeAction(r, "DELETE /settings/search", "removeSearchService", s.removeSearchService, "Forget the web search service and its key", changes(event.TopicSettings))
	route(r, "PUT /settings/relay", "setRelay", s.setRelay, "Test a relay, and use it if it answers", changes(event.TopicSettings, event.TopicConnections))
	routeAction(r, "DELETE /settings/relay", "removeRelay", s.removeRelay, "Stop using the relay, and delete its token", changes(event.TopicSettings, event.TopicConnections))
	route(r, "GET /audit", "listAudit", s.listAudit, "List the audit trail, newest first")
	routeDownload(r, "GET /export", "exportData", s.exportData, "Export all data but saved keys", streams(jsonLines))
	route(r, "POST /import", "importData", s.importData, "Take in an export, all or nothing", uploads, changes(event.TopicConversations, event.TopicProviders, event.TopicPrices, event.TopicSettings, event.TopicWorkspaces, event.TopicRules, event.TopicServers, event.TopicExtensions, event.TopicMemory))
}
