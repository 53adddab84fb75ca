package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/connect/connecttest"
)

type object = map[string]any

// call is one request to the API.
type call struct {
	*http.Request
	header http.Header
	scopes []string
	// repo and issue are those that the path names.
	repo  *Repository
	issue *Issue
}

// route serves a pattern. permission is what a fine-grained token needs for it.
func (f *Fake) route(pattern, permission string, serve func(*call) (int, any)) {
	f.api.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
		c := &call{Request: request, header: w.Header()}
		status, body := f.admit(c, permission)
		if status == 0 {
			status, body = serve(c)
		}
		connecttest.JSON(w, status, body)
	})
}

func refuse(status int, message string) (int, any) {
	return status, object{"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(status)}
}

func notFound() (int, any) { return refuse(http.StatusNotFound, "Not Found") }

func invalid(cause object) (int, any) {
	return http.StatusUnprocessableEntity, object{"message": "Validation Failed", "documentation_url": "https://docs.github.com/rest", "errors": []object{cause}}
}

// admit returns the status 0 for a call that may go on.
func (f *Fake) admit(c *call, permission string) (int, any) {
	grant, known := f.Issuer.Bearer(c.Request)
	if version := c.Header.Get("X-GitHub-Api-Version"); !slices.Contains([]string{"", "2022-11-28", "2026-03-10"}, version) {
		return refuse(http.StatusBadRequest, "The API version is not supported")
	} else if c.UserAgent() == "" {
		return refuse(http.StatusForbidden, "A User-Agent header is required")
	} else if !known {
		return refuse(http.StatusUnauthorized, "Bad credentials")
	}
	if c.scopes = grant.Scopes; !c.fineGrained() {
		c.header.Set("X-OAuth-Scopes", strings.Join(c.scopes, ", "))
	}
	if status, body := f.locate(c); status != 0 {
		return status, body
	}
	if c.fineGrained() && permission != "" && !slices.Contains(c.scopes, permission) && !slices.Contains(c.scopes, strings.Replace(permission, "=read", "=write", 1)) {
		c.header.Set("X-Accepted-GitHub-Permissions", permission)
		return refuse(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	if c.Method == http.MethodPost && !c.fineGrained() && !slices.Contains(c.scopes, "repo") && !slices.Contains(c.scopes, "public_repo") {
		return notFound()
	} else if c.Method == http.MethodPost && c.repo.Archived {
		return refuse(http.StatusForbidden, "Repository was archived so is read-only.")
	}
	return 0, nil
}

func (c *call) fineGrained() bool {
	return slices.ContainsFunc(c.scopes, func(scope string) bool { return strings.Contains(scope, "=") })
}

func (c *call) sees(repo *Repository) bool {
	return !repo.Private || c.fineGrained() || slices.Contains(c.scopes, "repo")
}

// locate finds the repository and the issue that the path names.
func (f *Fake) locate(c *call) (int, any) {
	if c.PathValue("owner") == "" {
		return 0, nil
	}
	name := c.PathValue("owner") + "/" + c.PathValue("repo")
	i := slices.IndexFunc(f.repos, func(repo *Repository) bool {
		return c.sees(repo) && (strings.EqualFold(repo.Name, name) || strings.EqualFold(repo.Former, name))
	})
	if i < 0 {
		return notFound()
	}
	if c.repo = f.repos[i]; !strings.EqualFold(c.repo.Name, name) {
		return c.moved(strings.Replace(c.URL.RequestURI(), name, c.repo.Name, 1))
	} else if c.repo.SSO {
		c.header.Set("X-GitHub-SSO", "required; url="+c.web("/orgs/"+c.PathValue("owner")+"/sso"))
		return refuse(http.StatusForbidden, "Resource protected by organization SAML enforcement.")
	} else if c.PathValue("number") == "" {
		return 0, nil
	}
	number, _ := strconv.Atoi(c.PathValue("number"))
	if number < 1 || number > len(c.repo.issues) {
		return notFound()
	}
	if c.issue = c.repo.issues[number-1]; c.issue.Head == "" && strings.Contains(c.Pattern, "/pulls/") {
		return notFound()
	} else if c.issue.MovedTo != "" {
		return c.moved("/repos/" + strings.Replace(c.issue.MovedTo, "#", "/issues/", 1))
	}
	return 0, nil
}

func (c *call) moved(path string) (int, any) {
	c.header.Set("Location", c.api(path))
	if c.Method != http.MethodGet {
		return refuse(http.StatusTemporaryRedirect, "Moved Permanently")
	}
	return refuse(http.StatusMovedPermanently, "Moved Permanently")
}

func (c *call) web(path string) string { return "https://" + strings.TrimPrefix(c.Host, "api.") + path }

func (c *call) api(path string) string {
	if strings.HasPrefix(c.Host, "api.") {
		return "https://" + c.Host + path
	}
	return c.web("/api/v3" + path)
}

func (c *call) decode(into any) bool { return json.NewDecoder(c.Body).Decode(into) == nil }

// paged renders the page of items that the call asks for, and links to the later ones. render also gets the item's index.
func paged[T any](c *call, items []T, render func(int, T) object) []object {
	query := c.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	page, _ := strconv.Atoi(query.Get("page"))
	size, page = min(cmp.Or(max(size, 0), 30), 100), max(page, 1)
	link := func(page int, relation string) string {
		query.Set("page", strconv.Itoa(page))
		return fmt.Sprintf(`<%s?%s>; rel=%q`, c.api(c.URL.Path), query.Encode(), relation)
	}
	if last := (len(items) + size - 1) / size; page < last {
		c.header.Set("Link", link(page+1, "next")+", "+link(last, "last"))
	} else if page > 1 {
		c.header.Set("Link", link(page-1, "prev")+", "+link(1, "first"))
	}
	rendered := []object{}
	for i := (page - 1) * size; i < min(page*size, len(items)); i++ {
		rendered = append(rendered, render(i, items[i]))
	}
	return rendered
}
