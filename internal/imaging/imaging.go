// Package imaging scales and converts an image so that every model service takes it. Every
// image passes through Fit: when it arrives, and again before it is sent, which
// covers those that were stored under other limits.
package imaging

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // registers the format

	"ambit/internal/llm"
	"ambit/internal/msg"
)

const (
	// MaxInput is the largest file that Fit takes.
	MaxInput = 32 << 20
	// maxPixels bounds the memory that decoding takes. A phone's camera gives up to 50 million.
	maxPixels = 64_000_000

	// MaxSide is Anthropic's limit in a request with more than 20 images.
	MaxSide = 2000
	// MaxBytes is the largest image that Fit returns, so that a request has room for many.
	MaxBytes = 1 << 20

	jpegQuality = 85
)

// Fitted is an image within the limits.
type Fitted struct {
	llm.Image
	// Original is the size of the image as it came, and Size is its size now.
	Original, Size image.Point
}

// Dimensions tells a model the size, and that it has changed, since coordinates depend on that.
func (f Fitted) Dimensions() string {
	text := fmt.Sprintf("%dx%d", f.Original.X, f.Original.Y)
	if f.Size != f.Original {
		text += fmt.Sprintf(", shown at %dx%d", f.Size.X, f.Size.Y)
	}
	return text
}

// MediaType returns the type of a PNG, JPEG, GIF or WebP image that starts with head, and nothing for other content.
func MediaType(head []byte) string {
	switch kind := http.DetectContentType(head); kind {
	case "image/png", "image/jpeg", "image/webp":
		return kind
	case "image/gif": // whose signature could also begin a text
		if bytes.IndexByte(head, 0) >= 0 || !utf8.Valid(head) {
			return kind
		}
	}
	return ""
}

// Fit decodes an image and returns it unchanged if it is within the limits, or
// else scaled and compressed until it is. Of a GIF, which Gemini does not take,
// it returns the first frame. An error completes the words "the image".
func Fit(data []byte) (Fitted, error) {
	kind := MediaType(data)
	if kind == "image/png" {
		data = withoutBadMetadata(data)
	}
	decoded, err := decode(data, kind)
	if err != nil {
		return Fitted{}, err
	}
	size := decoded.Bounds().Size()
	if fits(data, kind, size) {
		return Fitted{llm.Image{MediaType: kind, Data: data}, size, size}, nil
	}
	turn := upright
	if kind == "image/jpeg" {
		turn = orientationOf(data)
	}
	for side := min(MaxSide, max(size.X, size.Y)); ; side = side * 3 / 4 {
		scaled := turn.apply(shrink(decoded, side))
		encoded, err := encode(scaled, kind)
		if err != nil || len(encoded.Data) <= MaxBytes {
			return Fitted{encoded, turn.size(size), scaled.Bounds().Size()}, err
		}
	}
}

// MaxFittedSize returns the most bytes that Fit can return for data. It reads only the header.
func MaxFittedSize(data []byte) int {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || fits(data, MediaType(data), image.Pt(config.Width, config.Height)) {
		return min(len(data), MaxBytes)
	}
	return MaxBytes
}

func fits(data []byte, kind string, size image.Point) bool {
	return len(data) <= MaxBytes && max(size.X, size.Y) <= MaxSide && kind != "image/gif"
}

func decode(data []byte, kind string) (image.Image, error) {
	if kind == "" {
		return nil, msg.New("image.unknown_format", "is not a PNG, JPEG, GIF or WebP file")
	}
	if len(data) > MaxInput {
		return nil, msg.New("image.too_large", "is over the limit of {limit} MB", MaxInput>>20)
	}
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && int64(config.Width)*int64(config.Height) > maxPixels {
		return nil, msg.New("image.too_many_pixels", "is {width}x{height}, over the limit of {limit} million pixels", config.Width, config.Height, maxPixels/1_000_000)
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, msg.New("image.damaged", "is damaged, or a kind of {kind} that cannot be read ({cause})", Format(kind), err)
	}
	if decoded.Bounds().Empty() {
		return nil, msg.New("image.empty", "is empty")
	}
	return decoded, nil
}

// Format turns a media type into a name such as PNG.
func Format(mediaType string) string { return strings.ToUpper(strings.TrimPrefix(mediaType, "image/")) }

// shrink scales an image until its longer side is side. It at most halves it at
// each step, so that the quick filter skips no pixel and thin lines stay.
func shrink(source image.Image, side int) *image.RGBA {
	size := source.Bounds().Size()
	long := max(size.X, size.Y)
	for step := max(side, long/2); ; step = max(side, step/2) {
		scaled := image.NewRGBA(image.Rect(0, 0, max(1, size.X*step/long), max(1, size.Y*step/long)))
		draw.ApproxBiLinear.Scale(scaled, scaled.Bounds(), source, source.Bounds(), draw.Src, nil)
		if step == side {
			return scaled
		}
		source = scaled
	}
}

// encode prefers PNG, which keeps text sharp, unless the image is a photograph or too large that way.
func encode(picture *image.RGBA, kind string) (llm.Image, error) {
	var data bytes.Buffer
	if kind != "image/jpeg" {
		if err := png.Encode(&data, picture); err != nil || data.Len() <= MaxBytes {
			return llm.Image{MediaType: "image/png", Data: data.Bytes()}, err
		}
		data = bytes.Buffer{}
	}
	// JPEG would show what is transparent as black.
	opaque := image.NewRGBA(picture.Bounds())
	draw.Draw(opaque, opaque.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Bounds(), picture, image.Point{}, draw.Over)
	err := jpeg.Encode(&data, opaque, &jpeg.Options{Quality: jpegQuality})
	return llm.Image{MediaType: "image/jpeg", Data: data.Bytes()}, err
}
