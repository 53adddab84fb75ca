package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func TestOnlyADependencyWithARecognisedLicencePasses(t *testing.T) {
	mit, err := os.ReadFile("../../LICENSE")
	if err != nil {
		t.Fatal(err)
	}
	all, err := npmPackages(testenv.Dir(t, map[string]string{
		"package-lock.json": `{"packages": {"": {}, "node_modules/tool": {"dev": true}, "node_modules/by-text": {}, "node_modules/bare": {}, "node_modules/stated": {},
			"node_modules/either": {"license": "(GPL-3.0 OR MIT)"}, "node_modules/both": {"license": "MIT AND GPL-3.0"}}}`,
		"node_modules/by-text/LICENSE.md":         string(mit),
		"node_modules/stated/License":             "/* SPDX-License-Identifier: ISC OR GPL-2.0-only */",
		"node_modules/bare/LICENSE":               "All rights reserved.",
		"node_modules/either/NOTICE":              "Keep this line.",
		"node_modules/stated/THIRD_PARTY_NOTICES": "It includes other work.",
		"node_modules/both/index.js":              "",
	}))
	if err != nil {
		t.Fatal(err)
	}
	var notices strings.Builder
	want := "bare : it has no recognised licence\nboth : its licence, MIT AND GPL-3.0, is not among the permitted ones"
	if err := write(&notices, all); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
	for _, kept := range []string{"by-text  (MIT)", "Permission is hereby granted", "Keep this line.", "It includes other work."} {
		if !strings.Contains(notices.String(), kept) {
			t.Errorf("%q is missing from:\n%s", kept, &notices)
		}
	}
}

func TestTheProgramsNoticesHaveThoseOfPDFium(t *testing.T) {
	all, err := goModules("../../cmd/ambit")
	if err != nil {
		t.Fatal(err)
	}
	var notices strings.Builder
	if err := write(&notices, slices.DeleteFunc(all, func(d dependency) bool { return !strings.Contains(d.name, "pdfium") })); err != nil {
		t.Fatal(err)
	}
	for _, wanted := range []string{"The PDFium Authors", "The FreeType Project LICENSE", "Independent JPEG Group", "Little CMS", "OpenJPEG", "Unicode, Inc."} {
		if !strings.Contains(notices.String(), wanted) {
			t.Errorf("%q is missing", wanted)
		}
	}
}
