package server

import (
	"context"
	"io"
	"net/url"
	"path/filepath"

	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/server/api"
)

const zipArchive = "application/zip"

func describeSkill(skill extension.Skill, masker *redact.Masker) api.Skill {
	return api.Skill{
		Source: describeSource(skill.File), Name: skill.Name, Description: masker.Mask(skill.Description),
		Disabled: skill.Disabled, ForModel: skill.ForModel, ForUser: skill.ForUser,
	}
}

// withSkill returns what do makes of a skill.
func withSkill[T any](ctx context.Context, s *Server, in api.OneSkill, do func(*extension.Library, extension.Skill) (T, error)) (T, error) {
	return inLibrary(ctx, s, in.AnyWorkspace, func(l *extension.Library) (none T, _ error) {
		skill, err := l.Skill(ctx, in.Name)
		if err != nil {
			return none, err
		}
		return do(l, skill)
	})
}

func (s *Server) listSkills(ctx context.Context, in *api.ExtensionPage) (api.Page[api.Skill], error) {
	return inLibrary(ctx, s, in.AnyWorkspace, func(l *extension.Library) (api.Page[api.Skill], error) {
		skills, _ := l.Skills(ctx)
		masker := s.App.VaultMasker(ctx, nil)
		return paged(skills, nil, in.Paging, func(skill extension.Skill) api.Skill { return describeSkill(skill, masker) })
	})
}

func (s *Server) getSkill(ctx context.Context, in *api.OneSkill) (api.SkillDetail, error) {
	return withSkill(ctx, s, *in, func(l *extension.Library, skill extension.Skill) (api.SkillDetail, error) {
		masker := s.App.VaultMasker(ctx, nil)
		text, revision, err := l.SkillSource(skill, masker)
		return api.SkillDetail{Skill: describeSkill(skill, masker), Revised: api.Revised{Text: text, Revision: revision}, Files: api.List(skill.Resources())}, err
	})
}

func (s *Server) createSkill(ctx context.Context, in *api.ExtensionBody[api.NewSkill]) (api.SkillDetail, error) {
	return inLibrary(ctx, s, in.AnyWorkspace, func(l *extension.Library) (none api.SkillDetail, _ error) {
		if err := l.CreateSkill(ctx, extension.Scope(in.Body.Scope), in.Body.Name, in.Body.Description, in.Body.Body); err != nil {
			return none, err
		}
		return s.getSkill(ctx, &api.OneSkill{AnyWorkspace: in.AnyWorkspace, Name: in.Body.Name})
	})
}

func (s *Server) saveSkill(ctx context.Context, in *api.SkillBody[api.Revised]) (api.SkillDetail, error) {
	return withSkill(ctx, s, in.OneSkill, func(l *extension.Library, skill extension.Skill) (none api.SkillDetail, err error) {
		if in.Name, err = l.SaveSkill(ctx, skill, s.App.VaultMasker(ctx, nil), in.Body.Text, in.Body.Revision); err != nil {
			return none, err
		}
		return s.getSkill(ctx, &in.OneSkill)
	})
}

func (s *Server) switchSkill(ctx context.Context, in *api.SkillBody[api.SkillSwitch]) (api.Skill, error) {
	return withSkill(ctx, s, in.OneSkill, func(l *extension.Library, skill extension.Skill) (api.Skill, error) {
		skill.Disabled = in.Body.Disabled
		return describeSkill(skill, s.App.VaultMasker(ctx, nil)), l.DisableSkill(ctx, skill, skill.Disabled)
	})
}

func (s *Server) deleteSkill(ctx context.Context, in *api.OneSkill) (api.DeletedSkill, error) {
	return withSkill(ctx, s, *in, func(l *extension.Library, skill extension.Skill) (api.DeletedSkill, error) {
		dir, err := l.DeleteSkill(ctx, skill)
		return api.DeletedSkill{UndoIn: dir}, err
	})
}

func (s *Server) exportSkill(ctx context.Context, in *api.OneSkill) (download, error) {
	return withSkill(ctx, s, *in, func(l *extension.Library, skill extension.Skill) (download, error) {
		archive, err := l.Export(skill)
		return download{zipArchive, url.QueryEscape(skill.Name) + ".zip", func(_ context.Context, w io.Writer) error {
			_, err := w.Write(archive)
			return err
		}}, err
	})
}

func (s *Server) importSkills(ctx context.Context, in *api.ExtensionBody[api.SkillImport]) (api.ImportedSkills, error) {
	return inLibrary(ctx, s, in.AnyWorkspace, func(l *extension.Library) (none api.ImportedSkills, _ error) {
		given := in.Body
		if given.Archive == nil && !filepath.IsAbs(given.Path) {
			return none, api.Fail(api.InvalidExtension, msg.New("api.relative_path", "{path} is not an absolute path", given.Path))
		}
		names, left, err := l.ImportSkills(ctx, extension.Import{Scope: extension.Scope(given.Scope), Path: given.Path, Archive: given.Archive, Replace: given.Replace})
		return api.ImportedSkills{Names: names, LeftOut: describeProblems("skills", left)}, err
	})
}
