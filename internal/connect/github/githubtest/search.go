package githubtest

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// matches says whether each term of the call's query is one of the qualifiers, or a word of the text.
func (c *call) matches(text string, qualifiers ...string) bool {
	for term := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(c.FormValue("q"), "@me", Login))) {
		if !slices.ContainsFunc(qualifiers, func(qualifier string) bool { return strings.EqualFold(qualifier, term) }) &&
			!strings.Contains(strings.ToLower(text), strings.Trim(term, `"`)) {
			return false
		}
	}
	return true
}

func results[T any](c *call, found []T, render func(int, T) object) (int, any) {
	size, _ := strconv.Atoi(c.FormValue("per_page"))
	page, _ := strconv.Atoi(c.FormValue("page"))
	if c.FormValue("q") == "" {
		return invalid(object{"resource": "Search", "field": "q", "code": "missing"})
	} else if (page-1)*size >= 1000 {
		return refuse(http.StatusUnprocessableEntity, "Only the first 1000 search results are available")
	}
	items := paged(c, found[:min(len(found), 1000)], render)
	for _, item := range items {
		item["score"] = 1
	}
	return http.StatusOK, object{"total_count": len(found), "incomplete_results": false, "items": items, "search_type": "lexical"}
}

func (f *Fake) searchIssues(c *call) (int, any) {
	issueTerms, pullTerms := []string{"is:issue", "type:issue"}, []string{"is:pr", "type:pr", "is:pull-request"}
	if !slices.ContainsFunc(strings.Fields(c.FormValue("q")), func(term string) bool { return slices.Contains(issueTerms, term) || slices.Contains(pullTerms, term) }) {
		return refuse(http.StatusUnprocessableEntity, "Query must include 'is:issue' or 'is:pull-request'")
	}
	return results(c, slices.DeleteFunc(f.visible(c), func(issue *Issue) bool {
		qualifiers := []string{"repo:" + issue.repo.Name, "is:" + issue.state(), "state:" + issue.state(), "author:" + issue.Author}
		for _, label := range issue.Labels {
			qualifiers = append(qualifiers, "label:"+label)
		}
		for _, assignee := range issue.Assignees {
			qualifiers = append(qualifiers, "assignee:"+assignee)
		}
		kind := issueTerms
		if issue.Head != "" {
			kind = pullTerms
		}
		return !c.matches(issue.Title+"\n"+issue.Body, append(qualifiers, kind...)...)
	}), c.issueObject)
}

func (f *Fake) searchRepositories(c *call) (int, any) {
	return results(c, slices.DeleteFunc(f.repositories(c), func(repo *Repository) bool {
		return !c.matches(repo.Name+"\n"+repo.Description, "repo:"+repo.Name, "org:"+repo.owner(), "user:"+repo.owner())
	}), func(_ int, repo *Repository) object { return c.repository(repo) })
}

func (f *Fake) searchCode(c *call) (int, any) {
	var found []object
	for _, repo := range f.repositories(c) {
		for _, path := range slices.Sorted(maps.Keys(repo.Code)) {
			if !c.matches(repo.Code[path], "repo:"+repo.Name, "org:"+repo.owner()) {
				continue
			}
			hit := linked(object{
				"name": path[strings.LastIndex(path, "/")+1:], "path": path, "sha": sha(path), "repository": c.repository(repo),
				"html_url": c.web("/" + repo.Name + "/blob/" + repo.DefaultBranch + "/" + path),
			}, c.api("/repos/"+repo.Name+"/contents/"+path), "git")
			if strings.Contains(c.Header.Get("Accept"), "text-match") {
				hit["text_matches"] = []object{{"property": "content", "fragment": repo.Code[path]}}
			}
			found = append(found, hit)
		}
	}
	return results(c, found, func(_ int, hit object) object { return hit })
}
