package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/tools/command/excerpt"
)

const (
	// logRoom is how many bytes the excerpts of one call share, and maxLogs among how many checks.
	logRoom = 16 << 10
	maxLogs = 3
)

type checkLogInput struct {
	PullRequest string `json:"pull_request" jsonschema:"owner/repo#12 or URL"`
	Check       string `json:"check,omitempty" jsonschema:"its name; default: those that failed"`
	Whole       bool   `json:"whole,omitempty" jsonschema:"all of the log, not only its failures and end"`
	connect.Paging
}

func (in checkLogInput) Title() string { return "Read the check logs of " + in.PullRequest }

func (in checkLogInput) wants(run gjson.Result) bool {
	if in.Check != "" {
		return strings.EqualFold(field(run, "name"), strings.TrimSpace(in.Check))
	}
	return slices.Contains([]string{"failure", "timed_out", "action_required"}, field(run, "conclusion"))
}

func checkLog(ctx context.Context, c *connect.Client, in checkLogInput) (string, error) {
	item, pull, err := fetchPull(ctx, c, in.PullRequest)
	if err != nil {
		return "", err
	}
	runs, _, err := all(ctx, c, get(c, "/repos/"+item.repo+"/commits/"+url.PathEscape(pull.Get("head.sha").String())+"/check-runs", nil), "check_runs")
	if err != nil {
		return "", err
	}
	if runs = slices.DeleteFunc(runs, func(run gjson.Result) bool { return !in.wants(run) }); len(runs) == 0 {
		return "No check run has failed, or has that name. github_read lists them, and the commit statuses, whose logs are elsewhere.\n", nil
	}
	shown, text := runs[:min(len(runs), maxLogs)], ""
	for _, run := range shown {
		log, err := logOf(ctx, c, item, run)
		if connect.HasStatus(err, http.StatusNotFound, http.StatusGone) {
			log = "[GitHub has no log of it: it has not ended, or the log has expired]"
		} else if err != nil {
			return "", err
		}
		if !in.Whole {
			part, err := excerpt.Of(strings.NewReader(log), logRoom/len(shown), true)
			if err != nil {
				return "", err
			} else if !part.Whole {
				log = fmt.Sprintf("%s\n[Of %d lines. For all of them, give check and whole]", strings.TrimRight(part.Text, "\n"), part.Lines)
			}
		}
		text += checkRun(run) + strings.TrimRight(log, "\n") + "\n\n"
	}
	if rest := runs[len(shown):]; len(rest) > 0 {
		text += "[Name one of these as check to read it]\n" + each(checkRun)(rest)
	}
	return text, nil
}

// logOf returns a job's log without its times and colours. Another app's check has only what it reported. The text is masked, since it may be cut.
func logOf(ctx context.Context, c *connect.Client, item ref, run gjson.Result) (string, error) {
	if run.Get("app.slug").String() != "github-actions" {
		return c.Mask(quoted(run.Get("output.summary")) + quoted(run.Get("output.text")) + "[Its log is at the service that ran it]"), nil
	}
	// A job has the id of its check run.
	reply, err := c.Do(ctx, get(c, fmt.Sprintf("/repos/%s/actions/jobs/%d/logs", item.repo, run.Get("id").Int()), nil))
	if err != nil {
		return "", err
	} else if strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html") {
		return "", errors.New("the log came as a web page; a proxy or a sign-in page may be in the way")
	}
	times := regexp.MustCompile(`(?m)^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)
	return c.Mask(ansi.Strip(times.ReplaceAllString(strings.ReplaceAll(string(reply.Body), "\r\n", "\n"), ""))), nil
}

// isJobLog tells the one request that is answered with plain text.
func isJobLog(request connect.Request) bool {
	return strings.Contains(request.URL, "/actions/jobs/") && strings.HasSuffix(request.URL, "/logs")
}
