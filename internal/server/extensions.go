package server

import (
	"context"

	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/server/api"
	"ambit/internal/workspace"
)

func (s *Server) addExtensionRoutes(r *router) {
	extensions, memory := changes(event.TopicExtensions), changes(event.TopicMemory)

	r.tag = "extensions"
	route(r, "GET /extensions/instructions", "listInstructions", s.listInstructions, "List the instructions in force, the most general first")
	route(r, "GET /commands", "listSlashCommands", s.listSlashCommands, "List the slash commands")
	route(r, "GET /extensions/agents", "listSubagents", s.listSubagents, "List the subagents")
	route(r, "GET /extensions/problems", "listExtensionProblems", s.listExtensionProblems, "List the files that are not used, with the reasons")
	route(r, "GET /extensions/runnables", "listRunnables", s.listRunnables, "List the hooks and declared MCP servers, with their trust")
	routeAction(r, "PUT /extensions/runnables/{hash}", "trustRunnable", s.trustRunnable, "Trust or decline a hook or a declared MCP server", changes(event.TopicExtensions, event.TopicServers))
	route(r, "GET /extensions/roots", "getRoots", s.getRoots, "Get the further places in which extensions are looked for")
	route(r, "PUT /extensions/roots", "saveRoots", s.saveRoots, "Replace the roots", extensions)
	route(r, "DELETE /extensions/roots", "resetRoots", s.resetRoots, "Go back to the default roots", extensions)

	r.tag = "skills"
	route(r, "GET /skills", "listSkills", s.listSkills, "List the skills, the disabled ones too")
	route(r, "POST /skills", "createSkill", s.createSkill, "Create a skill", extensions)
	route(r, "POST /skills/import", "importSkills", s.importSkills, "Copy skills in from a folder or a zip archive, all or nothing", largeArchive, extensions)
	route(r, "GET /skills/{name}", "getSkill", s.getSkill, "Get a skill with its SKILL.md")
	route(r, "PUT /skills/{name}", "saveSkill", s.saveSkill, "Replace a skill's SKILL.md, which may rename it", extensions)
	route(r, "PATCH /skills/{name}", "switchSkill", s.switchSkill, "Disable or enable a skill", extensions)
	route(r, "DELETE /skills/{name}", "deleteSkill", s.deleteSkill, "Delete a skill's folder", extensions)
	routeDownload(r, "GET /skills/{name}/export", "exportSkill", s.exportSkill, "Export a skill", streams(zipArchive))

	r.tag = "memory"
	route(r, "GET /memory", "getMemory", s.getMemory, "Read the memory")
	route(r, "PUT /memory", "saveMemory", s.saveMemory, "Replace the memory's text", memory)
	route(r, "GET /memory/changes", "listMemoryEdits", s.listMemoryEdits, "List the latest changes to the memory, newest first")
	route(r, "POST /memory/undo", "undoMemory", s.undoMemory, "Take back the latest change to the memory", memory)
	route(r, "POST /memory/redo", "redoMemory", s.redoMemory, "Make an undone change to the memory again", memory)
}

// inLibrary returns what do makes of the extensions that count in a workspace.
func inLibrary[T any](ctx context.Context, s *Server, in api.AnyWorkspace, do func(*extension.Library) (T, error)) (out T, err error) {
	if in.Workspace != "" {
		if in.Workspace, err = realFolder(in.Workspace); err != nil {
			return out, err
		}
	}
	err = s.App.InLibrary(ctx, in.Workspace, func(l *extension.Library) (err error) {
		out, err = do(l)
		return err
	})
	return out, err
}

func describeSource(file extension.File) api.Source {
	if file.Scope == extension.ScopeBuiltIn {
		file.Path = ""
	}
	return api.Source{Scope: string(file.Scope), Path: file.Path}
}

func describeProblems(kind string, problems extension.Problems) []api.ExtensionProblem {
	return each(problems, func(p extension.Problem) api.ExtensionProblem {
		return api.ExtensionProblem{Kind: kind, Path: p.Path, Reason: p.Reason.Error(), ReasonMsg: p.Reason, Minor: p.Minor}
	})
}

func (s *Server) listInstructions(ctx context.Context, in *api.ExtensionPage) (api.Page[api.InstructionFile], error) {
	return inLibrary(ctx, s, in.AnyWorkspace, func(l *extension.Library) (api.Page[api.InstructionFile], error) {
		all, _ := l.AllInstructions(ctx)
		masker := s.App.VaultMasker(ctx, nil)
		return paged(all, nil, in.Paging, func(i extension.Instructions) api.InstructionFile {
			return api.InstructionFile{Source: describeSource(i.File), Folder: i.Folder, Text: masker.Mask(i.Text)}
		})
	})
}

// reviewInstructions shows what a model would follow in a folder that need not be trusted yet.
func (s *Server) reviewInstructions(ctx context.Context, w *workspace.Workspace, review *api.WorkspaceReview) error {
	return s.App.InLibrary(ctx, "", func(l *extension.Library) error {
		l.Workspace = w
		found, problems := l.WorkspaceInstructions()
		if review.Instructions = s.App.VaultMasker(ctx, nil).Mask(found.Text); len(problems) > 0 {
			review.InstructionsProblem, review.InstructionsProblemMsg = problems[0].String(), problems[0].Message()
		}
		return nil
	})
}

func (s *Server) listSlashCommands(ctx context.Context, in *api.ExtensionPage) (api.Page[api.SlashCommand], error) {
	return inLibrary(ctx, s, in.AnyWorkspace, func(l *extension.Library) (api.Page[api.SlashCommand], error) {
		all, _ := s.App.SlashCommands(ctx, l)
		return paged(all, nil, in.Paging, func(c extension.Command) api.SlashCommand {
			return api.SlashCommand{Source: describeSource(c.File), Name: c.Name, Kind: string(c.Kind), Description: c.Description, ArgumentHint: c.ArgumentHint}
		})
	})
}

func (s *Server) listSubagents(ctx context.Context, in *api.ExtensionPage) (api.Page[api.Subagent], error) {
	return inLibrary(ctx, s, in.AnyWorkspace, func(l *extension.Library) (api.Page[api.Subagent], error) {
		skills, _ := l.Skills(ctx)
		all, _ := l.Subagents(skills, "")
		masker := s.App.VaultMasker(ctx, nil)
		return paged(all, nil, in.Paging, func(a extension.Subagent) api.Subagent {
			return api.Subagent{
				Source: describeSource(a.File), Name: a.Name, Description: masker.Mask(a.Description), Model: a.Model,
				AllTools: a.Tools == nil, Tools: api.List(a.Tools), Skills: api.List(a.Skills),
			}
		})
	})
}

func (s *Server) listExtensionProblems(ctx context.Context, in *api.ExtensionPage) (api.Page[api.ExtensionProblem], error) {
	return inLibrary(ctx, s, in.AnyWorkspace, func(l *extension.Library) (api.Page[api.ExtensionProblem], error) {
		var all []api.ExtensionProblem
		for _, tally := range s.App.ExtensionSummaries(ctx, l) {
			all = append(all, describeProblems(tally.Kind, tally.Problems)...)
		}
		return api.Cut(all, in.Paging)
	})
}

func (s *Server) listRunnables(ctx context.Context, in *api.ExtensionPage) (api.Page[api.Runnable], error) {
	return inLibrary(ctx, s, in.AnyWorkspace, func(l *extension.Library) (api.Page[api.Runnable], error) {
		all, _ := s.App.Runnables(ctx, l)
		trustOf, err := l.TrustStates(ctx)
		return paged(all, err, in.Paging, func(r extension.Runnable) api.Runnable {
			return api.Runnable{
				Source: describeSource(r.File), Kind: r.Kind, Name: r.Name, Runs: r.Runs, Scripts: api.List(r.Scripts), Hash: r.Hash, Standing: string(trustOf(r)),
			}
		})
	})
}

func (s *Server) trustRunnable(ctx context.Context, in *api.RunnableTrust) (api.None, error) {
	return inLibrary(ctx, s, in.AnyWorkspace, func(l *extension.Library) (api.None, error) {
		all, _ := s.App.Runnables(ctx, l)
		return api.None{}, l.TrustHash(ctx, all, in.Hash, in.Body.Trusted)
	})
}

func (s *Server) getRoots(ctx context.Context, _ *api.None) (api.Roots, error) {
	return inLibrary(ctx, s, api.AnyWorkspace{}, func(l *extension.Library) (api.Roots, error) { return api.Roots(l.Roots), nil })
}

func (s *Server) saveRoots(ctx context.Context, in *api.Body[api.Roots]) (api.Roots, error) {
	return s.replaceRoots(ctx, (*extension.Roots)(&in.Body))
}

func (s *Server) resetRoots(ctx context.Context, _ *api.None) (api.Roots, error) {
	return s.replaceRoots(ctx, nil)
}

func (s *Server) replaceRoots(ctx context.Context, roots *extension.Roots) (api.Roots, error) {
	if err := s.App.InLibrary(ctx, "", func(l *extension.Library) error { return l.SaveRoots(ctx, roots) }); err != nil {
		return api.Roots{}, err
	}
	return s.getRoots(ctx, nil)
}
