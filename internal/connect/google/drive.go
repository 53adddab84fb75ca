package google

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ambit/internal/connect"
	"ambit/internal/document"
	"ambit/internal/tools/web"
)

const (
	filesPerPage = "20"
	maxFileBytes = 5_000_000
	// maxDocumentBytes is for a PDF or an Office file.
	maxDocumentBytes = 12_000_000
	// native starts the media types of Drive's own kinds of file.
	native     = "application/vnd.google-apps."
	fileFields = "id,name,mimeType,size,modifiedTime,webViewLink,owners(emailAddress)"
)

type fileSearch struct {
	Query  string `json:"query,omitempty" jsonschema:"plain words in the name or text; without any, the latest files"`
	Kind   string `json:"kind,omitempty" jsonschema:"document, spreadsheet, presentation or folder"`
	Folder string `json:"folder,omitempty" jsonschema:"only directly in the folder of this id or link"`
	paged
}

func (in fileSearch) Title() string { return fmt.Sprintf("Search Drive for %q", in.Query) }

// literal makes text one string of Drive's query language.
func literal(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}

func searchFiles(ctx context.Context, c *connect.Client, in fileSearch) (string, error) {
	terms := "trashed = false"
	query := url.Values{
		"pageSize": {filesPerPage}, "fields": {"nextPageToken,incompleteSearch,files(" + fileFields + ")"},
		"corpora": {"allDrives"}, "includeItemsFromAllDrives": {"true"}, "supportsAllDrives": {"true"},
	}
	if words := connect.OneLine(in.Query); words != "" {
		terms += " and fullText contains " + literal(words)
	} else {
		query.Set("orderBy", "modifiedTime desc") // Drive refuses to sort a search for words
	}
	if kind := strings.ToLower(strings.TrimSpace(in.Kind)); slices.Contains([]string{"document", "spreadsheet", "presentation", "folder"}, kind) {
		terms += " and mimeType = " + literal(native+kind)
	} else if kind != "" {
		return "", errors.New("kind must be document, spreadsheet, presentation or folder, or be left out")
	}
	if strings.TrimSpace(in.Folder) != "" {
		folder, err := parseFile(in.Folder)
		if err != nil {
			return "", err
		}
		terms += " and " + literal(folder.id) + " in parents"
	}
	query.Set("q", terms)
	page, err := list(ctx, c, driveAPI+"files", query, "files", in.Page)
	if err != nil {
		return "", err
	}
	var entries []string
	for _, file := range page.Get("files").Array() {
		entries = append(entries, fileEntry(file))
	}
	text := listing(entries, page, "No file matches.")
	if page.Get("incompleteSearch").Bool() {
		text += "\n[Drive did not search all shared drives, so files may be missing. Name a folder to narrow it.]"
	}
	return text, nil
}

func fileEntry(file gjson.Result) string {
	facts := []string{field(file, "name", 150), strings.TrimPrefix(field(file, "mimeType", 100), native), "changed " + file.Get("modifiedTime").Time().Format("2006-01-02")}
	if owner := field(file, "owners.0.emailAddress", 100); owner != "" {
		facts = append(facts, "owner "+owner)
	}
	return strings.Join(facts, " | ") + "\nid " + field(file, "id", 200) + " | " + field(file, "webViewLink", 400)
}

// fileRef names a file. Some that are shared by link are found only with the link's key.
type fileRef struct{ id, key string }

// parseFile takes an id, or a link to a file or folder.
func parseFile(given string) (fileRef, error) {
	ref := fileRef{id: strings.Trim(given, " \t\r\n<>")}
	if link, err := url.Parse(ref.id); err == nil && strings.Contains(ref.id, "/") {
		_, rest, _ := strings.Cut(link.Path, "/d/")
		id, _, _ := strings.Cut(rest, "/")
		if strings.Contains(link.Path, "/folders/") {
			id = path.Base(link.Path)
		}
		ref = fileRef{cmp.Or(id, link.Query().Get("id")), link.Query().Get("resourcekey")}
	}
	if !connect.MadeOf(ref.id, "-_") || !connect.MadeOf(ref.id+ref.key, "-_") || len(ref.id+ref.key) > 400 {
		return ref, errors.New("that is neither the id of a file in Drive nor a link to one. Find it with drive_search")
	}
	return ref, nil
}

func (ref fileRef) request(suffix string, query url.Values) connect.Request {
	request := connect.Request{URL: driveAPI + "files/" + url.PathEscape(ref.id) + suffix, Query: query}
	if ref.key != "" {
		request.Header = http.Header{"X-Goog-Drive-Resource-Keys": {ref.id + "/" + ref.key}}
	}
	return limited(request)
}

type fileReading struct {
	ID string `json:"id" jsonschema:"a file's id or link"`
	connect.Paging
}

func (in fileReading) Title() string { return "Read Drive file " + in.ID }

func readFile(ctx context.Context, c *connect.Client, in fileReading) (string, error) {
	ref, err := parseFile(in.ID)
	if err != nil {
		return "", err
	}
	about := url.Values{"supportsAllDrives": {"true"}, "fields": {fileFields + ",trashed,shortcutDetails"}}
	file, err := c.JSON(ctx, ref.request("", about))
	if target := file.Get("shortcutDetails"); target.Exists() { // a shortcut never leads to another
		ref = fileRef{target.Get("targetId").Str, target.Get("targetResourceKey").Str}
		file, err = c.JSON(ctx, ref.request("", about))
	}
	if err != nil {
		return "", err
	}
	request, err := ref.download(file)
	if err != nil {
		return "", err
	}
	reply, err := c.Do(ctx, request)
	if err != nil {
		return "", err
	}
	if name := file.Get("name").Str; document.Is(name, reply.Body) {
		text, err := c.DocumentText(ctx, name, reply.Body)
		return fileHeading(file) + "\n\n" + text, err
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(reply.Body))
	if err != nil || strings.Contains(text, "\x00") {
		return "", errors.New("the file holds binary data, not text. The user can open it in Drive")
	}
	heading := fileHeading(file)
	switch file.Get("mimeType").Str {
	case native + "document":
		text = withoutImages(text)
	case native + "spreadsheet":
		heading += "\nThis is its first sheet, as CSV. Drive exports no other."
	}
	if text = connect.UnixLines(text); strings.TrimSpace(text) == "" {
		text = "[It has no text.]"
	}
	return heading + "\n\n" + text, nil
}

func fileHeading(file gjson.Result) string {
	if file.Get("trashed").Bool() {
		return fileEntry(file) + "\nIt is in the trash."
	}
	return fileEntry(file)
}

func isDocument(kind string) bool {
	return kind == "application/pdf" || strings.HasPrefix(kind, "application/vnd.openxmlformats-officedocument.")
}

// download returns the request for a file's text. Its errors do not quote the media type, which an uploader chooses.
func (ref fileRef) download(file gjson.Result) (none connect.Request, _ error) {
	kind := file.Get("mimeType").Str
	format := map[string]string{native + "document": "text/markdown", native + "spreadsheet": "text/csv", native + "presentation": "text/plain"}[kind]
	switch size := file.Get("size").Uint(); {
	case format != "":
		return ref.request("/export", url.Values{"mimeType": {format}}), nil
	case kind == native+"folder":
		return none, errors.New("that is a folder. List it with drive_search and its folder argument")
	case isDocument(kind) && size > maxDocumentBytes:
		return none, tooLarge(size, maxDocumentBytes)
	case isDocument(kind):
	case !web.IsText(kind) || strings.HasPrefix(kind, native):
		return none, errors.New("only Google Docs, Sheets, Slides, PDFs, Office and text files can be read, and this is none of them. The user can open it in Drive")
	case size > maxFileBytes:
		return none, tooLarge(size, maxFileBytes)
	}
	return ref.request("", url.Values{"alt": {"media"}, "supportsAllDrives": {"true"}}), nil
}

// withoutImages drops the lines at the end of an exported document that hold its images as base64.
func withoutImages(markdown string) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(markdown)), func(line string) bool {
		return strings.HasPrefix(line, "[image") && strings.Contains(line, "]: <data:")
	}), "")
}

func tooLarge(size, limit uint64) error {
	return fmt.Errorf("the file has %s, which is over the limit of %s. The user can download it into a workspace", humanize.Bytes(size), humanize.Bytes(limit))
}
