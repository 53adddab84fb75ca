package extract

import (
	"bytes"
	"context"
	"errors"
	"image/png"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	// pageSide is the longer side of a page's image, in pixels.
	pageSide = 1500
	// scanText is the most text, in bytes, that a scanned page is taken to have, such as its number.
	scanText = 16
)

func preparePDF(cache string) (Parser, error) {
	engine, err := startEngine(cache)
	if err != nil && cache != "" {
		_ = os.RemoveAll(cache) // it may be damaged; the next reading fills it again
		engine, err = startEngine("")
	}
	if err != nil {
		return nil, NoEngine
	}
	return func(content []byte, request Request) (Content, error) { return parsePDF(engine, content, request) }, nil
}

// startEngine starts PDFium in WebAssembly, with no files. It ends with the process.
func startEngine(cache string) (pdfium.Pdfium, error) {
	config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	if cache != "" {
		compiled, err := wazero.NewCompilationCacheWithDir(cache)
		if err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(compiled)
	}
	ctx := experimental.WithCompilationWorkers(context.Background(), min(runtime.NumCPU(), 4))
	pool, err := webassembly.Init(webassembly.Config{
		Context: ctx, MaxIdle: 1, MaxTotal: 1, RuntimeConfig: config, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
	if err != nil {
		return nil, err
	}
	return pool.GetInstanceWithContext(ctx)
}

func parsePDF(engine pdfium.Pdfium, content []byte, request Request) (none Content, _ error) {
	opened, err := engine.OpenDocument(&requests.OpenDocument{File: &content})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return none, Encrypted
	} else if err != nil {
		return none, err
	}
	count, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil || count.PageCount == 0 {
		return none, Damaged
	}
	return request.collect(Content{Format: "PDF", Unit: "page", Count: count.PageCount, Wrapped: true}, func(index int) (Page, []picture, error) {
		page := requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: index}}
		notes := flatten(engine, requests.FPDF_LoadPage{Document: opened.Document, Index: index})
		found, err := engine.GetPageText(&requests.GetPageText{Page: page})
		if err != nil {
			return Page{Label: "damaged"}, nil, nil //nolint:nilerr // the other pages are still of use
		}
		// PDFium puts these for a hyphen at the end of a line.
		text := strings.NewReplacer("\x02", "-", "\ufffe", "-").Replace(found.Text)
		scanned := len(strings.TrimSpace(text)) <= scanText
		for _, note := range notes {
			text += "\n" + note
		}
		alone := request.ImagesFrom == index+1 && request.ImagesTo == index+1
		if !alone && !scanned {
			return Page{Text: text}, nil, nil
		}
		return Page{Text: text}, []picture{func() ([]byte, error) { return renderPage(engine, page) }}, nil
	})
}

// flatten makes what a page's form fields and annotations show part of the page, in memory, and returns
// the fields' values and the comments. Whatever fails in it leaves the page as it was.
func flatten(engine pdfium.Pdfium, load requests.FPDF_LoadPage) (notes []string) {
	loaded, err := engine.FPDF_LoadPage(&load)
	if err != nil {
		return nil
	}
	defer func() { _, _ = engine.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: loaded.Page}) }()
	page := requests.Page{ByReference: &loaded.Page}
	count, err := engine.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil || count.Count == 0 {
		return nil
	}
	for i := range count.Count {
		opened, err := engine.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: i})
		if err != nil {
			continue
		}
		value := func(key string) string {
			found, err := engine.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: opened.Annotation, Key: key})
			if err != nil {
				return ""
			}
			return found.Value
		}
		if filled := value("V"); filled != "" {
			notes = append(notes, "[field] "+value("T")+": "+filled)
		} else if comment := value("Contents"); comment != "" && value("Subtype") != "Link" && value("Subtype") != "Popup" {
			notes = append(notes, "[comment] "+comment)
		}
		_, _ = engine.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: opened.Annotation})
	}
	_, _ = engine.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: page})
	return notes
}

func renderPage(engine pdfium.Pdfium, page requests.Page) ([]byte, error) {
	rendered, err := engine.RenderPageInPixels(&requests.RenderPageInPixels{Page: page, Width: pageSide, Height: pageSide})
	if err != nil {
		return nil, err
	}
	defer rendered.Cleanup()
	var encoded bytes.Buffer
	err = png.Encode(&encoded, rendered.Result.RenderedImage)
	return encoded.Bytes(), err
}
