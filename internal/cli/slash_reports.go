package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/app"
	"ambit/internal/change"
	"ambit/internal/event"
	"ambit/internal/history"
	"ambit/internal/msg"
	"ambit/internal/terminal"
)

// report is a list of facts, each with its name.
type report struct {
	cl   *commandLine
	rows [][2]string
}

func (r *report) add(name *msg.Message, value string) {
	if value != "" {
		r.rows = append(r.rows, [2]string{r.cl.out.Text(name), value})
	}
}

func (c *chat) describe(ctx context.Context, _ string) error {
	p, r := c.plan, report{cl: c.cli}
	modes, err := c.Modes(ctx, c.request(nil).Terms)
	r.add(msg.New("report.conversation", "Conversation"), c.ID())
	r.add(msg.New("report.folder", "Folder"), p.workspace)
	r.add(msg.New("report.readable", "Can also read"), strings.Join(p.added, ", "))
	r.add(msg.New("report.writable", "Can also change"), strings.Join(p.writable, ", "))
	r.add(msg.New("report.model", "Model"), p.choice.Model)
	r.add(msg.New("report.provider", "Provider"), strings.TrimSpace(p.choice.Provider+" "+p.provider.BaseURL))
	r.add(msg.New("report.effort", "Effort"), string(p.choice.Effort))
	r.add(msg.New("report.mode", "Mode"), string(modes.Mode))
	r.add(msg.New("report.approval", "Approvals"), string(modes.Approval))
	r.add(msg.New("report.sandbox", "Sandbox"), c.sandboxLevel(ctx))
	r.add(msg.New("report.version", "Version"), version())
	c.cli.out.Pairs(r.rows)
	return errors.Join(err, c.cli.RequireTrust(ctx, p.workspace))
}

func (c *chat) showCost(ctx context.Context, _ string) error {
	spent, err := c.cli.Spending(ctx, c.ID())
	if err != nil {
		return err
	}
	r, cost := report{cl: c.cli}, fmt.Sprintf("$%.4f", spent.Cost)
	if spent.Cost == 0 && spent.Steps > 0 {
		cost = c.cli.out.Text(msg.New("report.no_price", "none, or the price is unknown; see `ambit price`"))
	}
	r.add(msg.New("report.runs", "Runs that have ended"), terminal.Number(spent.Runs))
	r.add(msg.New("report.steps", "Steps"), terminal.Number(spent.Steps))
	r.add(msg.New("report.input", "Tokens in"), terminal.Number(spent.Input-spent.Cached))
	r.add(msg.New("report.cached", "Tokens cached"), terminal.Number(spent.Cached))
	r.add(msg.New("report.output", "Tokens out"), terminal.Number(spent.Output))
	r.add(msg.New("report.cost", "Cost"), cost)
	c.cli.out.Pairs(r.rows)
	return nil
}

func (c *chat) showContext(context.Context, string) error {
	contents, err := c.Contents()
	if err != nil {
		return err
	} else if contents.Total == 0 {
		return msg.New("chat.nothing_sent", "Nothing has been sent to the model yet.")
	}
	r := report{cl: c.cli}
	add := func(name *msg.Message, tokens int) {
		const barWidth = 30
		r.add(name, fmt.Sprintf("%9s  %s", terminal.Number(tokens), strings.Repeat("■", min((barWidth*tokens+contents.Total-1)/contents.Total, barWidth))))
	}
	add(msg.New("report.system", "System prompt"), contents.System)
	add(msg.New("report.instructions", "Your instructions"), contents.Instructions)
	add(msg.New("report.tools", "Tool definitions"), contents.Tools)
	add(msg.New("report.updates", "Skills, memory and notes"), contents.Updates)
	add(msg.New("report.messages", "Your messages"), contents.Messages)
	add(msg.New("report.replies", "The model's replies"), contents.Replies)
	add(msg.New("report.results", "Tool results"), contents.Results)
	r.add(msg.New("report.total", "Tokens in all, estimated"), fmt.Sprintf("%9s", terminal.Number(contents.Total)))
	if contents.Window > 0 {
		r.add(msg.New("report.window", "Window"), fmt.Sprintf("%9s", terminal.Number(contents.Window)))
	}
	c.cli.out.Pairs(r.rows)
	return nil
}

// inTrustedFolder is App.InFolder for the conversation's.
func (c *chat) inTrustedFolder(ctx context.Context, do func(*app.Folder) error) error {
	if err := c.cli.RequireTrust(ctx, c.plan.workspace); err != nil {
		return err
	}
	return c.cli.InFolder(ctx, c.plan.workspace, do)
}

func (c *chat) showDiff(ctx context.Context, run string) error {
	return c.inTrustedFolder(ctx, func(f *app.Folder) error {
		if run != "" {
			return c.cli.showChanges(ctx, f, run)
		}
		runs, err := f.Journal.Runs(ctx)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(runs, func(run change.Run) bool { return run.Conversation == c.ID() })
		if at < 0 {
			return msg.New("chat.no_changes", "This conversation has changed no file.")
		}
		return c.cli.showChanges(ctx, f, runs[at].ID)
	})
}

func (c *chat) listServers(ctx context.Context, _ string) error {
	return c.cli.listServers(ctx, c.plan.workspace)
}

func (c *chat) listJobs(context.Context, string) error {
	var rows [][]string
	for _, status := range c.cli.Background(c.ID()) {
		if status.Running {
			status.Summary = c.cli.out.Text(msg.New("chat.job_running", "running"))
		}
		rows = append(rows, []string{strconv.Itoa(status.ID), status.Summary, status.Command})
	}
	c.cli.table(c.cli.err.Text(msg.New("chat.no_jobs", "There are no background commands.")), []string{"ID", "STATE", "COMMAND"}, rows)
	return nil
}

var errNeedsNumber = msg.New("chat.needs_number", "That command takes a number; see /help.")

func (c *chat) stopJob(_ context.Context, argument string) error {
	id, err := strconv.Atoi(argument)
	if err != nil {
		return errNeedsNumber
	}
	if !slices.ContainsFunc(c.cli.Background(c.ID()), func(job event.Background) bool { return job.ID == id }) {
		return msg.New("chat.no_such_job", "There is no background command {id}; /jobs lists them.", id)
	}
	return c.cli.StopBackground(c.ID(), id)
}

func (c *chat) forward(ctx context.Context, argument string) error {
	port, err := strconv.Atoi(argument)
	if err != nil {
		return errNeedsNumber
	}
	forward, err := c.cli.Forward(ctx, c.ID(), port)
	if err == nil {
		c.cli.out.Say(msg.New("chat.open_url", "Open {url}", forward.URL))
	}
	return err
}

// export never replaces a file.
func (c *chat) export(ctx context.Context, name string) error {
	if err := c.requireBegun(ctx); err != nil {
		return err
	} else if name == "" {
		name = "ambit-" + c.ID() + ".md"
	}
	path := c.cli.pathFrom(c.plan.workspace, strings.Trim(name, `"'`))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return msg.New("chat.not_exported", "Nothing was saved: {cause}", err)
	}
	if err := errors.Join(history.WriteConversation(ctx, c.cli.Store, c.ID(), false, file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	c.cli.out.Say(msg.New("chat.exported", "Saved as {path}", path))
	return nil
}
