package eval

import "fmt"

// minTasksForVerdict is the fewest tasks from which a verdict is drawn.
const minTasksForVerdict = 10

// Report is the outcome of an evaluation.
type Report struct {
	Provider   string `json:"provider"`
	Model      string `json:"model"`
	SmallModel bool   `json:"small_model"`

	Solved int `json:"solved"`
	// Tried does not count the Skipped and the Invalid.
	Tried      int   `json:"tried"`
	Skipped    int   `json:"skipped"`
	Invalid    int   `json:"invalid"`
	Steps      int   `json:"steps"`
	Tokens     int   `json:"tokens"`
	DurationMS int64 `json:"duration_ms"`
	// Verdict says in a line what the figures mean for the built-in tasks.
	Verdict string   `json:"verdict,omitempty"`
	Results []Result `json:"results"`
}

// Add counts a result.
func (r *Report) Add(result Result) {
	switch result.Status {
	case Solved:
		r.Solved++
		r.Tried++
	case Failed:
		r.Tried++
	case Skipped:
		r.Skipped++
	case Invalid:
		r.Invalid++
	}
	r.Steps, r.Tokens, r.DurationMS = r.Steps+result.Steps, r.Tokens+result.Tokens, r.DurationMS+result.DurationMS
	r.Results, r.Verdict = append(r.Results, result), verdict(r.Solved, r.Tried)
}

func verdict(solved, tried int) string {
	switch share := 100 * solved / max(tried, 1); {
	case tried < minTasksForVerdict:
		return fmt.Sprintf("Fewer than %d tasks were tried, which is too few to judge the model by.", minTasksForVerdict)
	case share >= 85:
		return "Good enough for small, clear tasks. These say nothing of large ones."
	case share >= 55:
		return "Usable for small tasks if you check each result."
	case share >= 25:
		return "It fails too many easy tasks to be left alone. Keep to single steps, or choose a larger model."
	}
	return "Not good enough for work on files. Choose a larger model."
}
