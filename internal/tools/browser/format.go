package browser

import (
	"fmt"
	"image"
	"net/url"
	"strconv"
	"strings"

	"ambit/internal/redact"
)

// maxIndent keeps deep nesting from filling a result with spaces.
const maxIndent = 12

// lines is a page's text before it is masked.
type lines struct {
	strings.Builder
	// origin is left out of the links that have it.
	origin string
	// ends has where each line ends, before its line feed.
	ends []int
	// label is the latest name or text, and labelled has the secrets that only such a label shows to be one.
	label    string
	labelled []redact.Span
}

// format sets text and secrets. A line's layout is added after masking, so that the same is masked with and without it.
func (p *page) format(masker *redact.Masker) {
	var plain lines
	if address, err := url.Parse(p.Address); err == nil {
		plain.origin = address.Scheme + "://" + address.Host
	}
	for _, n := range p.Nodes {
		plain.add(n)
	}
	spans := masker.FindInDocument(plain.String(), nil, plain.labelled)
	var text strings.Builder
	at := 0
	for i, n := range p.Nodes {
		end, masked := plain.ends[i], false
		for len(spans) > 0 && spans[0].Start < end {
			span := spans[0]
			text.WriteString(plain.String()[at:max(span.Start, at)] + span.Placeholder)
			at, masked = max(at, min(span.End, end)), true
			if span.End > end+1 {
				break // it goes on in the next line
			}
			spans = spans[1:]
		}
		text.WriteString(plain.String()[at:end])
		at = end + 1
		if box := n.Box; box != nil {
			fmt.Fprintf(&text, " @%d,%d %dx%d %s", box[0], box[1], box[2], box[3], masker.Mask(n.Look))
			if masked {
				p.secrets = append(p.secrets, image.Rect(box[0], box[1], box[0]+box[2], box[1]+box[3]))
			}
		}
		text.WriteByte('\n')
	}
	p.text = text.String()
}

func (l *lines) add(n node) {
	l.WriteString(strings.Repeat(" ", min(n.Depth, maxIndent)) + n.Role)
	if n.Role == "" {
		for cell := range strings.SplitAfterSeq(n.Name, " | ") {
			l.addValue(cell)
			l.label = strings.Trim(cell, "| ")
		}
	} else if n.Name != "" {
		l.WriteString(` "` + n.Name + `"`)
		l.label = n.Name
	}
	if n.Ref != 0 {
		l.WriteString(" [e" + strconv.Itoa(n.Ref) + "]")
	}
	if n.State != "" {
		l.WriteString(" (" + n.State + ")")
	}
	if n.Value != "" {
		l.WriteString(" → ")
		l.addValue(n.Value)
	}
	if path, own := strings.CutPrefix(n.URL, l.origin+"/"); own {
		l.WriteString(" /" + path)
	} else if n.URL != "" {
		l.WriteString(" " + n.URL)
	}
	l.ends = append(l.ends, l.Len())
	l.WriteByte('\n')
}

func (l *lines) addValue(value string) {
	if span, found := redact.FindLabelled(l.label, value); found {
		span.Start, span.End = span.Start+l.Len(), span.End+l.Len()
		l.labelled = append(l.labelled, span)
	}
	l.WriteString(value)
}
