// Notices prints the licences of all that a program ships with. It fails on a dependency without a recognised one.
//
//	notices [-npm FOLDER] [-data FOLDER] MAIN-PACKAGE-FOLDER
package main

import (
	"embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/licensecheck"
)

// dependency is a Go module or an npm package.
type dependency struct {
	name, version, dir string
	// declared is the SPDX expression that its manifest gives, if it has one.
	declared string
}

// bundled has, as NAME.txt, the notices of the code that a dependency holds in compiled form and gives none for.
//
//go:embed bundled
var bundled embed.FS

func main() {
	npm := flag.String("npm", "", "a `folder` with package-lock.json and node_modules")
	data := flag.String("data", "", "a `folder` of embedded data, with its licence")
	flag.Parse()
	all, err := goModules(flag.Arg(0))
	if err == nil && *npm != "" {
		var packages []dependency
		packages, err = npmPackages(*npm)
		all = append(all, packages...)
	}
	if *data != "" {
		all = append(all, dependency{name: "data in", version: *data, dir: *data})
	}
	if err == nil {
		err = write(os.Stdout, all)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "notices:", err)
		os.Exit(1)
	}
}

// permitted says whether a binary under the MIT licence may ship with code under this one, given its notice.
func permitted(id string) bool {
	return slices.Contains(strings.Fields("0BSD Apache-2.0 BSD-2-Clause BSD-3-Clause BlueOak-1.0.0 CC-BY-4.0 CC0-1.0 ISC MIT MIT-0 Unlicense Zlib blessing"), id)
}

func write(out io.Writer, all []dependency) (err error) {
	fmt.Fprintln(out, "This program includes the following software, each under its own licence.")
	for _, d := range all {
		licence, text, problem := d.licence()
		if problem != nil {
			err = errors.Join(err, fmt.Errorf("%s %s: %w", d.name, d.version, problem))
		}
		if more, err := bundled.ReadFile("bundled/" + d.name + ".txt"); err == nil {
			text += "\n" + string(more)
		}
		fmt.Fprintf(out, "\n%s\n%s %s (%s)\n%s", strings.Repeat("=", 72), d.name, d.version, licence, text)
	}
	return err
}

var (
	licenceFile = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying)([.-](md|txt|mit|apache))?$`)
	noticeFile  = regexp.MustCompile(`(?i)licen[cs]e|^copying|^(third.party.)?notice|^patents`)
	identifier  = regexp.MustCompile(`\A\W*SPDX-License-Identifier: (\w[\w .-]*\w)`)
)

// licencesIn prefers the expression that opens a file, which alone can tell a choice of licences from a sum.
func licencesIn(text []byte) (found []string) {
	if stated := identifier.FindSubmatch(text); stated != nil {
		return []string{string(stated[1])}
	}
	for _, match := range licensecheck.Scan(text).Match {
		found = append(found, match.ID)
	}
	return found
}

// licence goes by the manifest, or else by the text of the main licence file. It returns all the notices.
func (d dependency) licence() (licence, text string, _ error) {
	entries, err := os.ReadDir(d.dir)
	if err != nil {
		return "", "", err
	}
	var found []string
	for _, entry := range entries {
		if entry.IsDir() || !noticeFile.MatchString(entry.Name()) || slices.Contains([]string{".go", ".js"}, filepath.Ext(entry.Name())) {
			continue
		}
		content, err := os.ReadFile(filepath.Join(d.dir, entry.Name()))
		if err != nil {
			return "", "", err
		}
		text += "\n" + strings.TrimSpace(string(content)) + "\n"
		if d.declared == "" && licenceFile.MatchString(entry.Name()) {
			found = append(found, licencesIn(content)...)
		}
	}
	slices.Sort(found)
	if licence = strings.Trim(d.declared, "()"); licence == "" {
		licence = strings.Join(slices.Compact(found), " AND ")
	}
	for choice := range strings.SplitSeq(licence, " OR ") {
		if !slices.ContainsFunc(strings.Split(choice, " AND "), func(id string) bool { return !permitted(id) }) {
			return licence, text, nil
		}
	}
	if licence == "" {
		return "", text, errors.New("it has no recognised licence")
	}
	return licence, text, fmt.Errorf("its licence, %s, is not among the permitted ones", licence)
}
