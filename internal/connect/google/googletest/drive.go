package googletest

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// The media types of Drive's own files.
const (
	Doc      = "application/vnd.google-apps.document"
	Sheet    = "application/vnd.google-apps.spreadsheet"
	Slides   = "application/vnd.google-apps.presentation"
	Folder   = "application/vnd.google-apps.folder"
	Shortcut = "application/vnd.google-apps.shortcut"
)

// File is one in Drive.
type File struct {
	// Content is the file's bytes, a document's text as it is exported, or the id that a shortcut leads to.
	Name, Type, Content string
	Parent              string
	// Key, if set, is the resource key without which it is not found.
	Key string
	// Shared puts it in a shared drive.
	Trashed, Shared bool
	id              string
}

// AddFile returns the id of the file.
func (f *Fake) AddFile(file File) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	file.id = fmt.Sprintf("1File_%020d", f.next())
	f.files = append(f.files, file)
	return file.id
}

func (f *Fake) routeDrive() {
	const (
		base  = "GET www.googleapis.com/drive/v3/files"
		reads = "drive drive.readonly"
	)
	f.route("drive", base, reads, f.listFiles)
	f.route("drive", base+"/{id}", reads, f.withFile(getFile))
	f.route("drive", base+"/{id}/export", reads, f.withFile(exportFile))
}

func (file File) native() bool { return strings.HasPrefix(file.Type, "application/vnd.google-apps.") }

// render gives all fields if the request picks some, and else the few that Drive does.
func (file File) render(request *http.Request) object {
	rendered := object{"kind": "drive#file", "id": file.id, "name": file.Name, "mimeType": file.Type}
	if request.FormValue("fields") == "" {
		return rendered
	}
	rendered["trashed"], rendered["modifiedTime"] = file.Trashed, "2026-03-01T12:00:00.000Z"
	rendered["webViewLink"] = "https://drive.google.com/file/d/" + file.id + "/view"
	if !file.Shared {
		rendered["owners"] = []object{{"emailAddress": Email}}
	}
	if file.Type == Shortcut {
		rendered["shortcutDetails"] = object{"targetId": file.Content}
	} else if !file.native() {
		rendered["size"] = fmt.Sprint(len(file.Content))
	}
	return rendered
}

func (f *Fake) listFiles(request *http.Request) (int, any) {
	query := request.FormValue("q")
	tests, ok := parseFileQuery(query)
	shared := request.FormValue("includeItemsFromAllDrives") == "true" && request.FormValue("supportsAllDrives") == "true"
	switch {
	case !ok:
		return invalid("Invalid Value")
	case strings.Contains(query, "fullText") && request.FormValue("orderBy") != "":
		return refusal(http.StatusForbidden, "forbidden", "Sorting is not supported for queries with fullText terms.")
	case request.FormValue("corpora") == "allDrives" && !shared:
		return refusal(http.StatusForbidden, "forbidden", "The includeItemsFromAllDrives parameter must be set to true.")
	}
	var found []object
	for _, file := range slices.Backward(f.files) {
		if (shared || !file.Shared) && !slices.ContainsFunc(tests, func(test func(File) bool) bool { return !test(file) }) {
			found = append(found, file.render(request))
		}
	}
	return paginate(request, "pageSize", 1000, found, "files", object{"kind": "drive#fileList", "incompleteSearch": false, "files": []object{}})
}

// parseFileQuery reads terms joined by "and", and refuses all else.
func parseFileQuery(query string) (tests []func(File) bool, ok bool) {
	const quoted = `'((?:[^'\\]|\\['\\])*)'`
	term := regexp.MustCompile(`^(?:trashed = false|fullText contains ` + quoted + `|mimeType = ` + quoted + `|` + quoted + ` in parents)(?: and |$)`)
	for query != "" {
		match := term.FindStringSubmatch(query)
		if match == nil {
			return nil, false
		}
		query = query[len(match[0]):]
		value := strings.NewReplacer(`\'`, `'`, `\\`, `\`).Replace(cmp.Or(match[1], match[2], match[3]))
		tests = append(tests, func(file File) bool {
			switch {
			case match[1] != "":
				text := strings.ToLower(file.Name + " " + file.Content)
				return !slices.ContainsFunc(strings.Fields(strings.ToLower(value)), func(word string) bool { return !strings.Contains(text, word) })
			case match[2] != "":
				return file.Type == value
			case match[3] != "":
				return file.Parent == value
			}
			return !file.Trashed
		})
	}
	return tests, true
}

func (f *Fake) withFile(handle func(*http.Request, File) (int, any)) func(*http.Request) (int, any) {
	return func(request *http.Request) (int, any) {
		for _, file := range f.files {
			if file.id == request.PathValue("id") && (file.Key == "" || request.Header.Get("X-Goog-Drive-Resource-Keys") == file.id+"/"+file.Key) {
				return handle(request, file)
			}
		}
		return notFound()
	}
}

func getFile(request *http.Request, file File) (int, any) {
	switch {
	case file.Shared && request.FormValue("supportsAllDrives") != "true":
		return notFound()
	case request.FormValue("alt") != "media":
		return http.StatusOK, file.render(request)
	case file.native():
		return refusal(http.StatusForbidden, "fileNotDownloadable", "Only files with binary content can be downloaded.")
	}
	return http.StatusOK, media(file.Content)
}

func exportFile(request *http.Request, file File) (int, any) {
	formats := map[string][]string{Doc: {"text/markdown", "text/plain"}, Sheet: {"text/csv"}, Slides: {"text/plain"}}[file.Type]
	switch format := request.FormValue("mimeType"); {
	case formats == nil:
		return refusal(http.StatusForbidden, "fileNotExportable", "Export only supports Docs Editors files.")
	case !slices.Contains(formats, format):
		return refusal(http.StatusBadRequest, "badRequest", "The requested conversion is not supported.")
	case len(file.Content) > 10<<20:
		return refusal(http.StatusForbidden, "exportSizeLimitExceeded", "This file is too large to be exported.")
	case format == "text/plain":
		return http.StatusOK, media("\ufeff" + strings.ReplaceAll(file.Content, "\n", "\r\n"))
	}
	return http.StatusOK, media(file.Content)
}
