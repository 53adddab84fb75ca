package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ambit/internal/catalog"
	"ambit/internal/connect"
	"ambit/internal/connect/mcp"
	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/extension/hook"
	"ambit/internal/msg"
	"ambit/internal/ondevice"
	"ambit/internal/ondevice/llama"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/provider"
	"ambit/internal/store"
	"ambit/internal/vault"
)

// Findings says what works on this machine for the folder dir. It makes no request, and starts no server.
func (a *App) Findings(ctx context.Context, dir string) []sandbox.Finding {
	findings := append(sandbox.Diagnose(ctx, a.sandboxConfig(dir, "")),
		a.findGit(), a.findBrowser(ctx, dir), a.checkVault(ctx), a.checkModel(ctx), sandbox.Finding{Name: msg.Plain("data"), OK: true, Detail: msg.Plain(a.Home)})
	return slices.Concat(findings, a.LanguageServerFindings(ctx, dir), a.deviceFindings(), a.relayFindings(ctx), a.extensionFindings(ctx, dir), a.connectionFindings(ctx), a.mcpFindings(ctx, dir))
}

func (a *App) findGit() sandbox.Finding {
	path, err := proc.LookPath("git", a.Home, a.Environ)
	if err != nil {
		return sandbox.Finding{
			Name:   msg.Plain("git"),
			Detail: msg.New("doctor.no_git", "not on PATH, so the Git tools do not work"),
			Fix:    msg.New("doctor.install", "install {program} with your package manager", "Git"),
		}
	}
	return sandbox.Finding{Name: msg.Plain("git"), OK: true, Detail: msg.Plain(path)}
}

func (a *App) checkVault(ctx context.Context) sandbox.Finding {
	status, err := a.Providers.Vault.Status(ctx)
	protection := msg.New("doctor.passphrase", "passphrase")
	if status.Protection == vault.ByKeyring {
		protection = msg.New("doctor.keyring", "keyring")
	}
	switch {
	case err != nil:
		return sandbox.Finding{Name: msg.Plain("vault"), Detail: msg.Of(err)}
	case !status.Exists:
		return sandbox.Finding{Name: msg.Plain("vault"), OK: true, Detail: msg.New("doctor.no_vault", "not made yet; it will be protected by {protection}", protection)}
	default:
		secrets := msg.Plural(len(status.Names), msg.New("doctor.one_secret", "1 secret"), msg.New("doctor.secrets", "{count} secrets", len(status.Names)))
		return sandbox.Finding{Name: msg.Plain("vault"), OK: true, Detail: msg.New("doctor.vault", "{secrets}, protected by {protection}", secrets, protection)}
	}
}

// checkModel makes no request.
func (a *App) checkModel(ctx context.Context) sandbox.Finding {
	found, err := a.Providers.Find(ctx, "", "")
	found.Model = cmp.Or(found.Model, catalog.Default(found.BaseURL))
	switch {
	case err != nil:
		return sandbox.Finding{Name: msg.Plain("model"), Detail: msg.Of(err)}
	case provider.Protocol(found.Protocol).OnDevice():
		return a.checkDeviceModel(ctx, found)
	case found.Model == "":
		return sandbox.Finding{Name: msg.Plain("model"), Detail: msg.New("doctor.no_model", "none is chosen for {provider}", found.Name), Fix: msg.Plain("ambit provider add " + found.Name)}
	default:
		return sandbox.Finding{Name: msg.Plain("model"), OK: true, Detail: msg.New("doctor.model", "{model} at {url}", found.Model, found.BaseURL), Aside: "`ambit models` tries the connection"}
	}
}

// deviceFindings makes no request and starts nothing.
func (a *App) deviceFindings() []sandbox.Finding {
	program := sandbox.Finding{Name: msg.Plain("llama-server"), Detail: msg.New("doctor.no_llama", "not on PATH, so the provider local does not work; no other needs it"), Fix: msg.Plain(llama.InstallCommand(a.Environ))}
	if path, err := llama.Find(a.Environ); err == nil {
		program = sandbox.Finding{Name: program.Name, OK: true, Detail: msg.Plain(path)}
	}
	models, err := a.Models.Models()
	library := sandbox.Finding{Name: msg.New("doctor.device_models", "on-device models"), OK: err == nil, Aside: "`ambit models list`"}
	count := msg.Plural(len(models), msg.New("doctor.one_model", "1 model"), msg.New("doctor.models", "{count} models", len(models)))
	library.Detail = msg.New("doctor.library", "{models}, with {size} of memory", count, ondevice.Size(a.Models.Memory()))
	if err != nil {
		library.Detail = msg.Of(err)
	}
	findings := []sandbox.Finding{program, library}
	for _, model := range models {
		if model.Problem != nil {
			findings = append(findings, sandbox.Finding{Name: msg.Plain(model.Name), Detail: msg.Of(model.Problem), Fix: msg.Plain("ambit models remove " + model.Name)})
		}
	}
	return findings
}

// checkDeviceModel is checkModel for a provider that runs its model on this device.
func (a *App) checkDeviceModel(ctx context.Context, p store.Provider) sandbox.Finding {
	choice := event.ModelChoice{Provider: p.Name}
	if _, err := a.Providers.Choose(ctx, &choice, event.ModelChoice{}); err != nil {
		return sandbox.Finding{Name: msg.Plain("model"), Detail: msg.Of(err)}
	}
	return sandbox.Finding{Name: msg.Plain("model"), OK: true, Detail: msg.New("doctor.device_model", "{model} on this device ({runtime}), with a context of {tokens} tokens", choice.Model, p.Protocol, a.Providers.ContextWindow(ctx, choice))}
}

// relayFindings makes no request, and does not open the vault.
func (a *App) relayFindings(ctx context.Context) []sandbox.Finding {
	switch settings, err := a.Store.Settings(ctx); {
	case err != nil || settings.Relay == "":
		return nil
	case !a.Providers.HasRelayToken():
		return []sandbox.Finding{{Name: msg.New("doctor.relay", "relay"), Detail: msg.New("doctor.no_relay_token", "there is no token for {origin}", settings.Relay), Fix: msg.Plain("ambit relay use " + settings.Relay)}}
	default:
		return []sandbox.Finding{{Name: msg.New("doctor.relay", "relay"), OK: true, Detail: msg.Plain(settings.Relay), Aside: "`ambit relay test` tries the connection"}}
	}
}

func (a *App) extensionFindings(ctx context.Context, dir string) (findings []sandbox.Finding) {
	err := a.InLibrary(ctx, dir, func(l *extension.Library) error {
		counts := map[string]int{}
		for _, each := range a.ExtensionSummaries(ctx, l) {
			counts[each.Kind] = each.Count
			for _, problem := range each.Problems {
				findings = append(findings, sandbox.Finding{Name: msg.Plain(each.Kind), OK: problem.Minor, Detail: problem.Message()})
			}
		}
		summary := sandbox.Finding{Name: msg.Plain("extensions"), OK: true}
		summary.Detail = msg.New("doctor.extensions", "instructions {instructions}, memory {memory}, skills {skills}, commands {commands}, agents {agents}, hooks {hooks}",
			counts["instructions"], counts["memory"], counts["skills"], counts["commands"], counts["agents"], counts["hooks"])
		if l.Workspace == nil {
			summary.Aside = "none from " + cmp.Or(dir, "a folder") + ", which is not trusted"
		}
		findings = slices.Insert(findings, 0, summary)
		hooks, _ := hook.Load(l)
		trustState, err := l.TrustStates(ctx)
		for _, h := range hooks {
			if err == nil && trustState(h.Runnable) == extension.Unreviewed {
				findings = append(findings, sandbox.Finding{
					Name: msg.Plain("hooks"), Detail: msg.New("doctor.hook_waits", "The {kind} {name} of {path} does not run, because it is new or has changed", h.Kind, h.Name, h.Path),
					Fix: msg.New("doctor.trust_hook", "read it with `ambit hooks`, then: ambit hooks trust {hash}", h.Hash),
				})
			}
		}
		return err
	})
	if err != nil {
		findings = append(findings, sandbox.Finding{Name: msg.Plain("extensions"), Detail: msg.Of(err)})
	}
	return findings
}

// connectionFindings makes no request.
func (a *App) connectionFindings(ctx context.Context) (findings []sandbox.Finding) {
	accounts, _ := a.Connections().Accounts(ctx) // Saved reports a failure
	for _, service := range accounts {
		switch saved, err := a.Connections().Saved(ctx, service); {
		case errors.Is(err, connect.ErrNotConnected):
		case err != nil:
			findings = append(findings, sandbox.Finding{Name: msg.Plain(service.Title), Detail: msg.Of(err)})
		default:
			finding := sandbox.Finding{Name: msg.Plain(service.Title), OK: !saved.NeedsSignIn && !saved.OnlyCopy, Detail: msg.Join(", ", msg.Plain(saved.Account.Name), ConnectionSummary(saved))}
			if saved.NeedsSignIn {
				finding.Fix = msg.Plain("ambit connect " + service.Name)
			} else if saved.OnlyCopy {
				finding.Fix = msg.Plain("ambit connect backup " + service.Name + " FILE")
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

// mcpFindings starts no server.
func (a *App) mcpFindings(ctx context.Context, workspace string) (findings []sandbox.Finding) {
	servers, err := a.MCP().Servers(ctx, workspace)
	if err != nil {
		return []sandbox.Finding{{Name: msg.Plain("MCP"), Detail: msg.Of(err)}}
	}
	for _, s := range servers {
		finding := sandbox.Finding{Name: msg.Plain("MCP " + s.Name), OK: s.Error == "" && s.State != mcp.Untrusted, Detail: a.ServerSummary(ctx, s)}
		switch s.State {
		case mcp.Untrusted:
			finding.Fix = msg.Plain("ambit mcp trust " + s.Name)
		case mcp.Failed:
			finding.Fix = msg.Plain("ambit mcp test " + s.Name)
		}
		findings = append(findings, finding)
	}
	return findings
}
