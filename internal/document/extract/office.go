package extract

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// How an Office file starts. It is a compound file if it is encrypted, or from before 2007.
const (
	ZipMark      = "PK\x03\x04"
	CompoundMark = "\xd0\xcf\x11\xe0"
)

// archive is an Office file. It keeps the first error, and gives nothing after that.
type archive struct {
	parts    map[string]*zip.File
	unpacked uint64
	err      error
}

func parseOffice(content []byte, request Request) (none Content, _ error) {
	if bytes.HasPrefix(content, []byte(CompoundMark)) {
		if bytes.Contains(content, []byte(strings.Join(strings.Split("EncryptedPackage", ""), "\x00"))) {
			return none, Encrypted
		}
		return none, Unsupported
	}
	files, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return none, err
	}
	a := &archive{parts: map[string]*zip.File{}}
	for _, file := range files.File {
		a.parts[strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))] = file
	}
	main := a.relations("").ofType("officeDocument")
	if main == "" || strings.HasSuffix(main, ".bin") {
		return none, errors.Join(a.err, Unsupported)
	}
	switch root := a.tree(main); {
	case root == nil:
		return none, a.err
	case root.name == "document":
		return parseWord(a, root, a.relations(main), request)
	case root.name == "presentation":
		return parseSlides(a, root, a.relations(main), request)
	case root.name == "workbook":
		return parseWorkbook(a, root, a.relations(main), request)
	}
	return none, Unsupported
}

// each visits a part's elements that have a name, or its root if name is empty. No part has no elements.
func (a *archive) each(part, name string, visit func(*node)) {
	if a.err == nil && part != "" {
		a.fail(a.scan(part, name, visit))
	}
}

func (a *archive) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *archive) scan(part, name string, visit func(*node)) error {
	file := a.parts[strings.ToLower(part)]
	if file == nil {
		return Damaged
	}
	// Package zip fails on a part that is longer than it says.
	if a.unpacked += min(file.UncompressedSize64, MaxUnpacked+1); a.unpacked > MaxUnpacked {
		return UnpacksTooLarge
	}
	opened, err := file.Open()
	if err != nil {
		return err
	}
	defer opened.Close()
	decoder := xml.NewDecoder(transform.NewReader(opened, unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	for a.err == nil {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && name != "" {
			break
		} else if err != nil {
			return err
		}
		if start, ok := token.(xml.StartElement); ok && (name == "" || start.Name.Local == name) {
			found, err := readNode(decoder, start, 0)
			if err != nil {
				return err
			}
			visit(found)
			if name == "" {
				break
			}
		}
	}
	return nil
}

func (a *archive) tree(part string) (root *node) {
	a.each(part, "", func(found *node) { root = found })
	return root
}

// relation leads to a part, or to a URL.
type relation struct{ kind, target string }

// relations are those of one part, by ID.
type relations map[string]relation

func (a *archive) relations(part string) relations {
	dir, base := path.Split(part)
	found, list := relations{}, dir+"_rels/"+base+".rels"
	if a.parts[strings.ToLower(list)] == nil {
		return found
	}
	a.each(list, "Relationship", func(n *node) {
		target := n.attr("Target")
		if n.attr("TargetMode") != "External" {
			if !path.IsAbs(target) {
				target = path.Join(dir, target)
			}
			if target = strings.TrimPrefix(target, "/"); a.parts[strings.ToLower(target)] == nil {
				return
			}
		}
		found[n.attr("Id")] = relation{path.Base(n.attr("Type")), target}
	})
	return found
}

func (r relations) ofType(kind string) string {
	for _, each := range r {
		if each.kind == kind {
			return each.target
		}
	}
	return ""
}
