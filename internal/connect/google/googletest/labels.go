package googletest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// label is one of the user's own.
type label struct{ id, name string }

func systemLabels() []string {
	return strings.Fields("INBOX SPAM TRASH UNREAD STARRED IMPORTANT SENT DRAFT CATEGORY_UPDATES")
}

// Labels returns the names of a mail's labels, sorted.
func (f *Fake) Labels(id string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	names := slices.Clone(f.findMail(id).labels)
	for _, own := range f.labels {
		if i := slices.Index(names, own.id); i >= 0 {
			names[i] = own.name
		}
	}
	slices.Sort(names)
	return names
}

func (f *Fake) listLabels(*http.Request) (int, any) {
	var all []object
	for _, id := range systemLabels() {
		all = append(all, object{"id": id, "name": id, "type": "system"})
	}
	for _, own := range f.labels {
		all = append(all, object{"id": own.id, "name": own.name, "type": "user"})
	}
	return http.StatusOK, object{"labels": all}
}

func (f *Fake) createLabel(request *http.Request) (int, any) {
	var given struct{ Name string }
	if json.NewDecoder(request.Body).Decode(&given) != nil || given.Name == "" || slices.Contains(systemLabels(), strings.ToUpper(given.Name)) {
		return invalid("Invalid label name")
	} else if slices.ContainsFunc(f.labels, func(own label) bool { return strings.EqualFold(own.name, given.Name) }) {
		return refusal(http.StatusConflict, "aborted", "Label name exists or conflicts")
	}
	created := label{fmt.Sprint("Label_", f.next()), given.Name}
	f.labels = append(f.labels, created)
	return http.StatusOK, object{"id": created.id, "name": created.name}
}

func (f *Fake) modifyMail(request *http.Request) (int, any) {
	var given struct{ IDs, AddLabelIDs, RemoveLabelIDs []string }
	if json.NewDecoder(request.Body).Decode(&given) != nil || len(given.IDs) > 1000 || len(given.AddLabelIDs)+len(given.RemoveLabelIDs) == 0 {
		return invalid("No label add or removes specified")
	}
	for _, id := range slices.Concat(given.AddLabelIDs, given.RemoveLabelIDs) {
		known := slices.Contains(systemLabels(), id) || slices.ContainsFunc(f.labels, func(own label) bool { return own.id == id })
		if !known || id == "SENT" || id == "DRAFT" {
			return invalid("Invalid label: " + id)
		}
	}
	for _, id := range given.IDs {
		if m := f.findMail(id); m != nil {
			labels := slices.Concat(m.labels, given.AddLabelIDs)
			slices.Sort(labels)
			m.labels = slices.DeleteFunc(slices.Compact(labels), func(id string) bool { return slices.Contains(given.RemoveLabelIDs, id) })
		}
	}
	return http.StatusNoContent, nil
}
