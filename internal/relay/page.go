package relay

import (
	"crypto/rand"
	"fmt"
	"html"
	"net/http"

	"ambit/internal/egress"
)

// page is what the browser ends with: a sealed result, or a problem.
type page struct {
	Sealed, Opener, Problem string
	Denied                  bool
}

const (
	pageFrame = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><title>Ambit sign-in</title>
<style nonce="%s">:root{color-scheme:light dark}body{font:1rem/1.5 system-ui,sans-serif;max-width:40rem;margin:3rem auto;padding:0 1rem}textarea{width:100%%;word-break:break-all}button{font:inherit}</style>
<main><h1>%s</h1>%s</main></html>
`
	// A vendor's page may cut a popup off from its opener, so the text is there in any case.
	resultPart = `<p><label for="sealed">Copy this text, and paste it where you began the sign-in. Only that Ambit can read it. Give it to nobody who asks for it.</label></p>
<textarea id="sealed" rows="10" readonly data-opener="%s">%s</textarea>
<p><button id="copy">Copy</button></p>
<script nonce="%s">
const box = document.getElementById("sealed")
document.getElementById("copy").onclick = () => { box.select(); navigator.clipboard.writeText(box.value) }
history.replaceState(null, "", location.pathname)
if (box.dataset.opener && window.opener) {
  window.opener.postMessage({ type: "ambit-relay-sign-in", sealed: box.value }, box.dataset.opener)
  window.close()
}
</script>`
)

// setPageHeaders sets no opener policy, which would cut the page off from the workbench.
func setPageHeaders(header http.Header) {
	setCommonHeaders(header, egress.Answered)
	header.Set("Referrer-Policy", "no-referrer")
}

func showPage(w http.ResponseWriter, status int, p page) {
	nonce := rand.Text()
	title, content := "One more step", fmt.Sprintf(resultPart, html.EscapeString(p.Opener), html.EscapeString(p.Sealed), nonce)
	if p.Problem != "" {
		title, content = "The sign-in cannot go on", "<p>"+html.EscapeString(p.Problem)+"</p>"
	} else if p.Denied {
		title = "The sign-in was refused"
	}
	setPageHeaders(w.Header())
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", fmt.Sprintf("default-src 'none'; script-src 'nonce-%s'; style-src 'nonce-%[1]s'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'", nonce))
	w.WriteHeader(status)
	fmt.Fprintf(w, pageFrame, nonce, title, content)
}
