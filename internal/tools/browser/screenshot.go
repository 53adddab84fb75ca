package browser

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"image"
	"image/draw"
	"image/png"

	"ambit/internal/imaging"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// maxHeight bounds a screenshot of a whole page. A taller one would be scaled until its text cannot be read.
const maxHeight = 4000

func (t *tab) screenshot(ctx context.Context, fullPage bool) (tool.Result, error) {
	p, err := t.read(ctx, true)
	if err != nil {
		return tool.Result{}, err
	}
	request := params{"format": "png"}
	var scrolled image.Point
	if fullPage {
		request["captureBeyondViewport"] = true
		request["clip"] = params{"x": 0, "y": 0, "width": min(p.ContentWidth, maxWidth), "height": min(p.ContentHeight, maxHeight), "scale": 1}
		scrolled = image.Pt(p.Left, p.Top)
	}
	var captured struct{ Data []byte }
	if err := t.call(ctx, "Page.captureScreenshot", request, &captured); err != nil {
		return tool.Result{}, err
	}
	text := t.heading(p)
	if len(p.secrets) > 0 {
		if captured.Data, err = cover(captured.Data, p.secrets, scrolled); err != nil {
			return tool.Result{}, err
		}
		text += "[Black boxes cover what looks like a secret]\n"
	}
	fitted, err := imaging.Fit(captured.Data)
	if err != nil {
		return tool.Result{}, fmt.Errorf("the screenshot %w", err)
	}
	summary := msg.New("summary.screenshot", "screenshot, {size}", fitted.Dimensions())
	text += "[" + summary.Text + ". If you cannot see it, the action layout gives positions and colours as text]"
	result := tool.Result{Text: text, Images: []llm.Image{fitted.Image}, Fingerprint: fmt.Sprintf("%s%x", text, sha256.Sum256(fitted.Data))}
	result.ImageFile, _ = t.chrome.config.Kept.SaveImage(fitted.Data, fitted.MediaType) // the conversation holds it too
	return result.WithSummary(summary), nil
}

// cover paints over boxes of a PNG image, after moving them by offset.
func cover(data []byte, boxes []image.Rectangle, offset image.Point) ([]byte, error) {
	const margin = 2
	if _, err := imaging.Fit(data); err != nil { // it bounds the pixels
		return nil, fmt.Errorf("the screenshot %w", err)
	}
	decoded, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	canvas := image.NewRGBA(decoded.Bounds())
	draw.Draw(canvas, canvas.Bounds(), decoded, image.Point{}, draw.Src)
	for _, box := range boxes {
		draw.Draw(canvas, box.Add(offset).Inset(-margin), image.Black, image.Point{}, draw.Src)
	}
	var encoded bytes.Buffer
	err = png.Encode(&encoded, canvas)
	return encoded.Bytes(), err
}
