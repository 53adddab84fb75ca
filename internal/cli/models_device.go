package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"ambit/internal/endpoint"
	"ambit/internal/msg"
	"ambit/internal/ondevice"
	"ambit/internal/ondevice/hub"
	"ambit/internal/ondevice/llama"
	"ambit/internal/provider"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

func (cl *commandLine) deviceCommands() []*cobra.Command {
	command := func(use, short string, args cobra.PositionalArgs, run func(context.Context, string) error) *cobra.Command {
		return cl.command(use, short, args, func(ctx context.Context, args []string) error {
			err := run(ctx, strings.Join(args, ""))
			if errors.Is(err, ondevice.ErrUnknown) || errors.As(err, new(hub.Refusal)) {
				return exitError{exitUsage, err}
			}
			return err
		})
	}
	pull := command("pull [MODEL]", "Download a model, by default the one recommended for this machine", cobra.MaximumNArgs(1), cl.pullModel)
	pull.Example = "  ambit models pull\n  ambit models pull qwen3.5-4b\n  ambit models pull unsloth/Qwen3.5-4B-GGUF:Q8_0"
	return []*cobra.Command{
		pull,
		command("list", "List the models on this device, and those that you can download", cobra.NoArgs, cl.listDevice),
		command("add FILE", "Register a GGUF file that you already have, without copying it", cobra.ExactArgs(1), cl.addModelFile),
		command("remove MODEL", "Delete a downloaded model, or unregister a file that you added", cobra.ExactArgs(1), cl.removeModel),
	}
}

func (cl *commandLine) pullModel(ctx context.Context, name string) error {
	catalogue := cl.Models.Catalogue(provider.Local)
	if name == "" {
		i := slices.IndexFunc(catalogue, func(entry ondevice.Entry) bool { return entry.Recommended })
		if i < 0 {
			return fmt.Errorf("no model in the catalogue fits in this machine's %s of memory. Name a smaller one from Hugging Face", ondevice.Size(cl.Models.Memory()))
		}
		name = catalogue[i].Name
	}
	model, err := cl.downloadModel(ctx, name, &meter{screen: cl.err, inPlace: terminal.IsTerminal(os.Stderr)})
	if err != nil {
		return err
	}
	return cl.offerModel(ctx, model)
}

func (cl *commandLine) downloadModel(ctx context.Context, name string, meter *meter) (ondevice.Model, error) {
	plan, err := cl.Models.Plan(ctx, name)
	if err != nil {
		return ondevice.Model{}, cmp.Or(ctx.Err(), err)
	}
	if plan.State != ondevice.Done {
		meter.screen.Say(msg.New("cli.downloading", "Downloading {model} ({size}) from {source}. Press Ctrl-C to stop, and run the same command to resume.",
			plan.Name, ondevice.Size(plan.Source.Size), plan.Source.Repo))
		if !cl.Models.Fits(provider.Local, plan.Source.Size) {
			meter.screen.Say(msg.New("cli.model_too_large", "It is too large to run well in this machine's {size} of memory.", ondevice.Size(cl.Models.Memory())))
		}
		meter.screen.Flush()
	}
	defer meter.end()
	return cl.Models.Pull(ctx, plan, meter.show)
}

// meter shows a download's progress: on one line of a terminal, or else at each tenth.
type meter struct {
	screen  *terminal.Screen
	inPlace bool
	step    int64
	open    bool
}

func (m *meter) show(d ondevice.Download) {
	if d.State == ondevice.Verifying {
		m.end()
		m.screen.Say(msg.New("cli.checking_hash", "Checking its SHA-256."))
		return
	}
	percent := d.Received * 100 / max(d.Source.Size, 1)
	step := percent / 10
	if m.inPlace {
		step = time.Now().UnixMilli() / 200
	}
	if step == m.step {
		return
	}
	text := m.screen.Text(msg.New("cli.download_progress", "{percent}%  {received} of {size}", fmt.Sprintf("%3d", percent), ondevice.Size(d.Received), ondevice.Size(d.Source.Size)))
	if m.step, m.open = step, m.inPlace; m.inPlace {
		fmt.Fprintf(os.Stderr, "\r%-30s", text) // a Screen would show the return as text
	} else {
		m.screen.Line(text)
	}
}

func (m *meter) end() {
	if m.open {
		fmt.Fprintf(os.Stderr, "\r%30s\r", "")
	}
	m.open = false
}

func (cl *commandLine) addModelFile(ctx context.Context, path string) error {
	model, err := cl.Models.Add(path)
	if err != nil {
		return err
	}
	return cl.offerModel(ctx, model)
}

// offerModel says how to use a model. If no other is set up, it becomes the default.
func (cl *commandLine) offerModel(ctx context.Context, model ondevice.Model) error {
	local := string(provider.Local)
	usual, err := cl.Providers.Find(ctx, "", "")
	if _, none := cl.Providers.DefaultName(ctx); none != nil || err == nil && usual.Protocol == local && usual.Model == "" {
		usual = store.Provider{Name: cmp.Or(usual.Name, local), Protocol: local, Model: model.Name}
		if err := cl.Providers.Save(ctx, usual, endpoint.Credentials{}); err != nil {
			return err
		}
	}
	if usual.Protocol == local && usual.Model == model.Name {
		cl.out.Line(model.Name + ` is ready, and is the default model. Try: ambit run "explain this project"`)
	} else {
		cl.out.Line(fmt.Sprintf(`%s is ready. Try: ambit run --provider local --model %[1]s "explain this project"`, model.Name))
	}
	if _, err := llama.Find(cl.Environ); err != nil {
		cl.out.Flush()
		cl.err.Line(err.Error())
	}
	return nil
}

func (cl *commandLine) removeModel(ctx context.Context, text string) error {
	name, err := cl.RemoveModel(ctx, text)
	if err == nil {
		cl.out.Line("Removed " + name + ". A file that you added yourself stays where it is.")
	}
	return err
}

func (cl *commandLine) listDevice(context.Context, string) error {
	models, err := cl.Models.Models()
	downloads, alsoErr := cl.Models.Downloads()
	if err = cmp.Or(err, alsoErr); err != nil {
		return err
	}
	var here, offered [][]string
	for _, m := range models {
		if m.Problem != nil {
			here = append(here, []string{m.Name, "", "", "", m.Problem.Error()})
			continue
		}
		count, unit := humanize.ComputeSI(float64(m.Parameters))
		window := strconv.Itoa(cl.Models.Info(provider.Local, m).ContextWindow)
		here = append(here, []string{m.Name, ondevice.Size(m.Weights), humanize.FtoaWithDigits(count, 1) + strings.Replace(unit, "G", "B", 1), window, cmp.Or(m.Source.Repo, m.Path)})
	}
	for _, d := range downloads {
		here = append(here, []string{d.Name, ondevice.Size(d.Source.Size), "", "", "unfinished, at " + ondevice.Size(d.Received) + ": pull it again, or remove it"})
	}
	for _, entry := range cl.Models.Catalogue(provider.Local) {
		var notes []string
		if entry.Recommended {
			notes = append(notes, "recommended")
		} else if !entry.Fits {
			notes = append(notes, "too large")
		}
		if slices.ContainsFunc(models, func(m ondevice.Model) bool { return m.Name == entry.Name }) {
			notes = append(notes, "installed")
		}
		offered = append(offered, []string{entry.Name, ondevice.Size(entry.Size), entry.Licence, strings.Join(notes, ", ")})
	}
	cl.table("There is no model on this device yet.", []string{"MODEL", "SIZE", "PARAMETERS", "CONTEXT", "FROM"}, here)
	cl.flush()
	cl.out.Line(fmt.Sprintf("\nModels that `ambit models pull` can download (this machine has %s of memory). It also accepts any GGUF repository on Hugging Face.", ondevice.Size(cl.Models.Memory())))
	cl.table("", []string{"MODEL", "SIZE", "LICENCE", "NOTE"}, offered)
	return nil
}
