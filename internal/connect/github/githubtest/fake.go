// Package githubtest is a fake GitHub, which keeps what it is sent.
//
// It answers as github.com does at api.github.com and github.com, as Enterprise Cloud does at
// the like hosts under ghe.com, and as an Enterprise Server at any other host.
package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"ambit/internal/connect/connecttest"
)

// Login is the user to whom every token belongs.
const Login = "developer"

// Repository is one that the user can see.
type Repository struct {
	// Name is owner/repo, and Former a name that redirects to it.
	Name, Former string
	Description  string
	// DefaultBranch is main if empty.
	DefaultBranch               string
	Private, Archived, NoIssues bool
	// Visitor says that the user has no push access, and SSO that no token is authorised for its organisation.
	Visitor, SSO bool
	// Code holds the files that a search finds, by path.
	Code map[string]string

	id       int
	branches []string
	issues   []*Issue
}

// Issue is an issue or, if it has a Head, a pull request.
type Issue struct {
	Number              int
	Title, Body, Author string
	Labels, Assignees   []string
	Closed              bool
	Comments            []Comment
	// Updated is the present if zero. It is also when the Assignees were assigned.
	Updated time.Time
	// Notified, if set, is the reason for the user's notification about it. Read says that it was.
	Notified string
	Read     bool
	// MovedTo is the owner/repo#n to which it was transferred.
	MovedTo string

	Head, Base    string
	Draft, Merged bool
	Files         []File
	Reviewers     []string
	Reviews       []Review
	LineComments  []LineComment
	CheckRuns     []Check
	Statuses      []Check

	id     int
	repo   *Repository
	events []event
}

// Comment is one on an issue or pull request. One without an Author is by a deleted account.
type Comment struct{ Author, Body string }

// File is a pull request's change to one file. One without a Patch is binary.
type File struct{ Name, Former, Patch string }

// Review has a State such as APPROVED.
type Review struct{ Author, State, Body string }

// LineComment is one on a diff. ReplyTo counts the pull request's line comments from 1.
type LineComment struct {
	Author, Path, Body string
	Line, ReplyTo      int
	Outdated           bool
}

// Check is a check run or a commit status. A run without an Outcome is in progress. One with a Log is a job of Actions.
type Check struct{ Name, Outcome, Summary, Log string }

// event assigns somebody or, without an assignee, locks the issue.
type event struct {
	id       int
	assignee string
	at       time.Time
}

// Fake is the service. It is safe for concurrent use.
type Fake struct {
	// Issuer holds the tokens. Scopes such as repo make a classic one, and such as issues=write a fine-grained one.
	Issuer *connecttest.Issuer

	api, web *http.ServeMux
	mu       sync.Mutex
	repos    []*Repository
	devices  []*device
	serial   int
}

// New returns a GitHub without repositories.
func New() *Fake {
	f := &Fake{Issuer: &connecttest.Issuer{Prefix: "gho_", Rotates: true}, api: http.NewServeMux(), web: http.NewServeMux()}
	f.routeAPI()
	f.routeSignIn()
	return f
}

// Hosts returns those of the public service.
func Hosts() []string { return []string{"api.github.com", "github.com"} }

func (f *Fake) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case request.Host == LogHost:
		f.serveLog(w, request)
	case strings.HasPrefix(request.Host, "api."):
		f.api.ServeHTTP(w, request)
	case strings.HasPrefix(request.URL.Path, "/api/v3/") && request.Host != "github.com" && !strings.HasSuffix(request.Host, ".ghe.com"):
		http.StripPrefix("/api/v3", f.api).ServeHTTP(w, request)
	default:
		f.web.ServeHTTP(w, request)
	}
}

func (f *Fake) nextID() int {
	f.serial++
	return f.serial
}

// AddRepository adds one that has only its default branch.
func (f *Fake) AddRepository(repo Repository) {
	f.mu.Lock()
	defer f.mu.Unlock()
	repo.id, repo.DefaultBranch = f.nextID(), cmp.Or(repo.DefaultBranch, "main")
	repo.branches = []string{repo.DefaultBranch}
	f.repos = append(f.repos, &repo)
}

// repo panics unless there is one of that name, which is a mistake in a test.
func (f *Fake) repo(name string) *Repository {
	for _, repo := range f.repos {
		if repo.Name == name {
			return repo
		}
	}
	panic(fmt.Sprintf("the fake GitHub has no repository %q", name))
}

// Push adds a branch. One in a fork is named owner:branch.
func (f *Fake) Push(repo, branch string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.repo(repo).branches = append(f.repo(repo).branches, branch)
}

// AddIssue adds an issue or pull request, and returns its number.
func (f *Fake) AddIssue(repo string, issue Issue) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.add(f.repo(repo), issue).Number
}

func (f *Fake) add(repo *Repository, issue Issue) *Issue {
	issue.id, issue.repo, issue.Number = f.nextID(), repo, len(repo.issues)+1
	issue.Author, issue.Updated = cmp.Or(issue.Author, "reporter"), cmp.Or(issue.Updated, time.Now())
	if issue.Head != "" {
		issue.Base = cmp.Or(issue.Base, repo.DefaultBranch)
	}
	for _, assignee := range issue.Assignees {
		issue.events = append(issue.events, event{f.nextID(), assignee, issue.Updated})
	}
	repo.issues = append(repo.issues, &issue)
	return &issue
}

// Assign assigns an issue to somebody at a time.
func (f *Fake) Assign(repo string, number int, assignee string, at time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	issue := f.repo(repo).issues[number-1]
	if assignee != "" && !slices.Contains(issue.Assignees, assignee) {
		issue.Assignees = append(issue.Assignees, assignee)
	}
	issue.Updated, issue.events = at, append(issue.events, event{f.nextID(), assignee, at})
}

// Touch updates an issue at a time, with an event that assigns nobody.
func (f *Fake) Touch(repo string, number int, at time.Time) { f.Assign(repo, number, "", at) }

// Issues returns a repository's issues and pull requests as they stand, oldest first.
func (f *Fake) Issues(repo string) (issues []Issue) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, issue := range f.repo(repo).issues {
		issues = append(issues, *issue)
	}
	return issues
}
