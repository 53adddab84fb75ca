package githubtest

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
)

// LogHost is where the logs of jobs are, as at GitHub on a host that must not get the token.
const LogHost = "logs.example.com"

func (c *call) createReview() (int, any) {
	var in struct {
		Commit      string `json:"commit_id"`
		Event, Body string
		Comments    []LineComment
	}
	states := map[string]string{"COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}
	if !c.decode(&in) || in.Commit != sha(c.issue.Head) || in.Event != "APPROVE" && in.Body == "" || in.Event != "COMMENT" && c.issue.Author == Login {
		return refuse(http.StatusUnprocessableEntity, "Unprocessable Entity")
	}
	for _, comment := range in.Comments {
		comment.Author = Login
		c.issue.LineComments = append(c.issue.LineComments, comment)
	}
	made := Review{Login, states[in.Event], in.Body}
	c.issue.Reviews = append(c.issue.Reviews, made)
	return http.StatusOK, c.review(len(c.issue.Reviews)-1, made)
}

// jobLog leads to the log of a check run of the repository's last pull request that has any.
func (c *call) jobLog() (int, any) {
	job, _ := strconv.Atoi(c.PathValue("job"))
	for _, pull := range slices.Backward(c.repo.issues) {
		if job >= 1 && job <= len(pull.CheckRuns) && pull.CheckRuns[job-1].Outcome != "" {
			c.header.Set("Location", fmt.Sprintf("https://%s/?repo=%s&pull=%d&job=%d", LogHost, c.repo.Name, pull.Number, job))
			return http.StatusFound, nil
		}
	}
	return notFound()
}

func (f *Fake) serveLog(w http.ResponseWriter, request *http.Request) {
	if request.Header.Get("Authorization") != "" {
		http.Error(w, "this host takes no token", http.StatusUnauthorized)
		return
	}
	pull, _ := strconv.Atoi(request.FormValue("pull"))
	job, _ := strconv.Atoi(request.FormValue("job"))
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, f.repo(request.FormValue("repo")).issues[pull-1].CheckRuns[job-1].Log)
}
