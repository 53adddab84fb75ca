// Package documenttest makes small documents for tests.
package documenttest

import (
	"archive/zip"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Zip packs files, by name.
func Zip(files map[string]string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, _ := archive.Create(name) // nothing fails in memory
		_, _ = io.WriteString(file, files[name])
	}
	_ = archive.Close()
	return packed.String()
}

// Office packs a main part with the parts that it refers to. Each has its name for an ID, and that less any digits for a type.
func Office(main string, parts map[string]string) string {
	relation := func(kind, name string) string {
		return fmt.Sprintf(`<Relationship Id="%s" Type="http://example.com/%s" Target="%[1]s.xml"/>`, name, kind)
	}
	files, relations := map[string]string{"main.xml": main}, ""
	for name, content := range parts {
		files[name+".xml"] = content
		relations += relation(strings.TrimRight(name, "0123456789"), name)
	}
	files["_rels/.rels"] = "<Relationships>" + relation("officeDocument", "main") + "</Relationships>"
	files["_rels/main.xml.rels"] = "<Relationships>" + relations + "</Relationships>"
	return Zip(files)
}

// Word returns a Word file with this XML for its body.
func Word(body string) string { return Office("<document><body>"+body+"</body></document>", nil) }

// PDF returns a file with a page for each ASCII text. A page without any has a black square.
func PDF(pages ...string) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	var kids strings.Builder
	for _, text := range pages {
		drawing := "100 100 300 300 re f"
		if text != "" {
			drawing = "BT /F 10 Tf 14 TL 40 760 Td (" + strings.ReplaceAll(text, "\n", ") Tj T* (") + ") Tj ET"
		}
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(drawing), drawing))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), &kids)
	var file, index strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&index, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n", &file, len(objects)+1, &index, file.Len())
}

// EncryptedPDF returns a file that asks for a password.
func EncryptedPDF() string {
	key := "<" + strings.Repeat("ab", 32) + ">"
	return strings.Replace(PDF("hidden"), "/Root", "/Encrypt<</Filter/Standard/V 1/R 2/P -4/O"+key+"/U"+key+">>/ID[<01><01>]/Root", 1)
}
