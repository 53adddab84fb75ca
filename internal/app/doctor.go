package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"ambit/internal/catalog"
	"ambit/internal/connect"
	"ambit/internal/connect/mcp"
	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/extension/hook"
	"ambit/internal/ondevice"
	"ambit/internal/ondevice/llama"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/provider"
	"ambit/internal/store"
)

// Findings says what works on this machine for the folder dir. It makes no request, and starts no server.
func (a *App) Findings(ctx context.Context, dir string) []sandbox.Finding {
	findings := append(sandbox.Diagnose(ctx, a.sandboxConfig(ctx, dir, "")),
		a.findProgram("git", "the Git tools do not work"), a.findProgram("rg", "search is slower"),
		a.checkVault(ctx), a.checkModel(ctx), sandbox.Finding{Name: "data", OK: true, Detail: a.Home})
	return slices.Concat(findings, a.deviceFindings(), a.relayFindings(ctx), a.extensionFindings(ctx, dir), a.connectionFindings(ctx), a.mcpFindings(ctx, dir))
}

func (a *App) findProgram(name, without string) sandbox.Finding {
	path, err := proc.LookPath(name, a.Home, a.Environ)
	if err != nil {
		return sandbox.Finding{Name: name, Detail: "not on PATH, so " + without, Fix: "install " + map[string]string{"git": "Git", "rg": "ripgrep"}[name] + " with your package manager"}
	}
	return sandbox.Finding{Name: name, OK: true, Detail: path}
}

func (a *App) checkVault(ctx context.Context) sandbox.Finding {
	switch status, err := a.Providers.Vault.Status(ctx); {
	case err != nil:
		return sandbox.Finding{Name: "vault", Detail: err.Error()}
	case !status.Exists:
		return sandbox.Finding{Name: "vault", OK: true, Detail: fmt.Sprintf("not made yet; it will be protected by %s", status.Protection)}
	default:
		return sandbox.Finding{Name: "vault", OK: true, Detail: fmt.Sprintf("%s, protected by %s", english.Plural(len(status.Names), "secret", ""), status.Protection)}
	}
}

// checkModel makes no request.
func (a *App) checkModel(ctx context.Context) sandbox.Finding {
	found, err := a.Providers.Find(ctx, "", "")
	found.Model = cmp.Or(found.Model, catalog.Default(found.BaseURL))
	switch {
	case err != nil:
		return sandbox.Finding{Name: "model", Detail: err.Error()}
	case provider.Protocol(found.Protocol).OnDevice():
		return a.checkDeviceModel(ctx, found)
	case found.Model == "":
		return sandbox.Finding{Name: "model", Detail: "none is chosen for " + found.Name, Fix: "ambit provider add " + found.Name}
	default:
		return sandbox.Finding{Name: "model", OK: true, Detail: found.Model + " at " + found.BaseURL + " (`ambit models` tries the connection)"}
	}
}

// deviceFindings makes no request and starts nothing.
func (a *App) deviceFindings() []sandbox.Finding {
	program := sandbox.Finding{Name: "llama-server", Detail: "not on PATH, so the provider local does not work; no other needs it", Fix: llama.InstallCommand(a.Environ)}
	if path, err := llama.Find(a.Environ); err == nil {
		program = sandbox.Finding{Name: program.Name, OK: true, Detail: path}
	}
	models, err := a.Models.Models()
	library := sandbox.Finding{Name: "on-device models", OK: err == nil}
	library.Detail = fmt.Sprintf("%s, with %s of memory (`ambit models list`)", english.Plural(len(models), "model", ""), ondevice.Size(a.Models.Memory()))
	if err != nil {
		library.Detail = err.Error()
	}
	findings := []sandbox.Finding{program, library}
	for _, model := range models {
		if model.Problem != nil {
			findings = append(findings, sandbox.Finding{Name: model.Name, Detail: model.Problem.Error(), Fix: "ambit models remove " + model.Name})
		}
	}
	return findings
}

// checkDeviceModel is checkModel for a provider that runs its model on this device.
func (a *App) checkDeviceModel(ctx context.Context, p store.Provider) sandbox.Finding {
	choice := event.ModelChoice{Provider: p.Name}
	if _, err := a.Providers.Choose(ctx, &choice, event.ModelChoice{}); err != nil {
		return sandbox.Finding{Name: "model", Detail: err.Error()}
	}
	return sandbox.Finding{Name: "model", OK: true, Detail: fmt.Sprintf("%s on this device (%s), with a context of %d tokens", choice.Model, p.Protocol, a.Providers.ContextWindow(ctx, choice))}
}

// relayFindings makes no request, and does not open the vault.
func (a *App) relayFindings(ctx context.Context) []sandbox.Finding {
	switch settings, err := a.Store.Settings(ctx); {
	case err != nil || settings.Relay == "":
		return nil
	case !a.Providers.HasRelayToken():
		return []sandbox.Finding{{Name: "relay", Detail: "there is no token for " + settings.Relay, Fix: "ambit relay use " + settings.Relay}}
	default:
		return []sandbox.Finding{{Name: "relay", OK: true, Detail: settings.Relay + " (`ambit relay test` tries the connection)"}}
	}
}

func (a *App) extensionFindings(ctx context.Context, dir string) (findings []sandbox.Finding) {
	err := a.InLibrary(ctx, dir, func(l *extension.Library) error {
		var counts []string
		for _, each := range a.ExtensionSummaries(ctx, l) {
			counts = append(counts, fmt.Sprintf("%s %d", each.Kind, each.Count))
			for _, problem := range each.Problems {
				findings = append(findings, sandbox.Finding{Name: each.Kind, OK: problem.Minor, Detail: problem.String()})
			}
		}
		summary := sandbox.Finding{Name: "extensions", OK: true, Detail: strings.Join(counts, ", ")}
		if l.Workspace == nil {
			summary.Detail += " (none from " + cmp.Or(dir, "a folder") + ", which is not trusted)"
		}
		findings = slices.Insert(findings, 0, summary)
		hooks, _ := hook.Load(l)
		trustState, err := l.TrustStates(ctx)
		for _, h := range hooks {
			if err == nil && trustState(h.Runnable) == extension.Unreviewed {
				findings = append(findings, sandbox.Finding{Name: "hooks", Detail: fmt.Sprintf("The %s %s of %s does not run, because it is new or has changed", h.Kind, h.Name, h.Path), Fix: "read it with `ambit hooks`, then: ambit hooks trust " + h.Hash})
			}
		}
		return err
	})
	if err != nil {
		findings = append(findings, sandbox.Finding{Name: "extensions", Detail: err.Error()})
	}
	return findings
}

// connectionFindings makes no request.
func (a *App) connectionFindings(ctx context.Context) (findings []sandbox.Finding) {
	for _, service := range a.Connections().Services() {
		switch saved, err := a.Connections().Saved(ctx, service); {
		case errors.Is(err, connect.ErrNotConnected):
		case err != nil:
			findings = append(findings, sandbox.Finding{Name: service.Title, Detail: err.Error()})
		default:
			finding := sandbox.Finding{Name: service.Title, OK: !saved.NeedsSignIn && !saved.OnlyCopy, Detail: saved.Account.Name + ", " + ConnectionSummary(saved)}
			if saved.NeedsSignIn {
				finding.Fix = "ambit connect " + service.Name
			} else if saved.OnlyCopy {
				finding.Fix = "ambit connect backup " + service.Name + " FILE"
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
		return []sandbox.Finding{{Name: "MCP", Detail: err.Error()}}
	}
	for _, s := range servers {
		finding := sandbox.Finding{Name: "MCP " + s.Name, OK: s.Error == "" && s.State != mcp.Untrusted, Detail: a.ServerSummary(ctx, s)}
		switch s.State {
		case mcp.Untrusted:
			finding.Fix = "ambit mcp trust " + s.Name
		case mcp.Failed:
			finding.Fix = "ambit mcp test " + s.Name
		}
		findings = append(findings, finding)
	}
	return findings
}
