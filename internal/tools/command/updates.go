package command

import (
	"encoding/json"
	"fmt"
	"maps"

	"ambit/internal/tool"
)

// jobReport is what a result told the model of a background command. It is stored with the result.
type jobReport struct {
	ID      int    `json:"id"`
	Command string `json:"command"`
	Running bool   `json:"running,omitempty"`
}

// noteReport returns the report's stored form.
func (b *background) noteReport(report jobReport) json.RawMessage {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.reports == nil {
		b.reports = map[int]jobReport{}
	}
	b.reports[report.ID], b.lastID = report, max(b.lastID, report.ID)
	encoded, _ := json.Marshal(report) // it holds only a number, a string and a boolean
	return encoded
}

func (b *background) restore(result tool.Result) {
	var report jobReport
	if json.Unmarshal(result.ResumeState, &report) == nil {
		b.noteReport(report)
	}
}

func (b *background) forgetReports() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reports = nil
}

// updates tells of the commands that have ended since the model heard that they were running.
func (b *background) updates() map[string]string {
	b.mu.Lock()
	reports := maps.Clone(b.reports)
	b.mu.Unlock()
	updates := map[string]string{}
	for id, report := range reports {
		if !report.Running {
			continue
		}
		topic := fmt.Sprint("background command ", id)
		name := fmt.Sprintf("%s (%s)", topic, list([]string{report.Command}))
		switch j, err := b.find(id); {
		case err != nil:
			updates[topic] = "Your " + name + " is no longer running. Background commands end when Ambit closes a conversation."
		case j.running():
		case j.stoppedByUser.Load():
			updates[topic] = "The user stopped " + name + "."
		default:
			updates[topic] = "Your " + name + " has ended: " + j.ending.summary.Text + "."
		}
	}
	return updates
}
