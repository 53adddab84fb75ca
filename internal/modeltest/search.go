package modeltest

import "errors"

// Source is a page that the provider's own web search finds.
type Source struct{ URL, Title, Excerpt string }

// searches reports whether the reply tells of a search. A service makes one only if the request declares it.
func (r *reply) searches() bool { return r.request.WebSearch && r.Sources != nil }

// eachSource returns the reply's sources in a protocol's form.
func (r *reply) eachSource(form func(Source) object) []object {
	all := []object{}
	if r.searches() {
		for _, source := range r.Sources {
			all = append(all, form(source))
		}
	}
	return all
}

func (r *Request) addSearch(valid bool) error {
	if r.WebSearch = true; !valid {
		return errors.New("the web search tool is not declared as this service wants it")
	}
	return nil
}
