package imaging

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func asJPEG(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }
func asGIF(w io.Writer, m image.Image) error  { return gif.Encode(w, m, nil) }

func file(t testing.TB, write func(io.Writer, image.Image) error, picture image.Image) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := write(&data, picture); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func black(width, height int) *image.Gray { return image.NewGray(image.Rect(0, 0, width, height)) }

func fitted(t *testing.T, data []byte) (Fitted, image.Image) {
	t.Helper()
	result, err := Fit(data)
	if err != nil {
		t.Fatal(err)
	}
	decoded, _, err := image.Decode(bytes.NewReader(result.Data))
	if err != nil {
		t.Fatal(err)
	}
	return result, decoded
}

func TestAnImageIsBroughtWithinTheLimitsOnce(t *testing.T) {
	t.Parallel()
	noise := black(1200, 1200)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	webp, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	for want, data := range map[string][]byte{
		"image/png 2000x3": file(t, png.Encode, black(2000, 3)),
		"image/jpeg 3x2":   file(t, asJPEG, black(3, 2)),
		"image/webp 1x1":   webp,
		"image/png 3x2":    file(t, asGIF, black(3, 2)),
		"image/png 2560x1440, shown at 2000x1125": file(t, png.Encode, black(2560, 1440)),
		"image/png 1x9000, shown at 1x2000":       file(t, png.Encode, black(1, 9000)),
		"image/jpeg 1200x1200":                    file(t, png.Encode, noise),
	} {
		first, decoded := fitted(t, data)
		if got := first.MediaType + " " + first.Dimensions(); got != want || len(first.Data) > MaxFittedSize(data) || decoded.Bounds().Size() != first.Size {
			t.Errorf("got %s in %d bytes, want %s", got, len(first.Data), want)
		}
		if second, _ := fitted(t, first.Data); !bytes.Equal(second.Data, first.Data) {
			t.Errorf("%s changes again", want)
		}
	}
}

func TestAThinLineSurvivesScaling(t *testing.T) {
	t.Parallel()
	for x := 4000; x < 4008; x++ {
		picture := black(8000, 1)
		picture.SetGray(x, 0, color.Gray{Y: 255})
		_, decoded := fitted(t, file(t, png.Encode, picture))
		if red, _, _, _ := decoded.At(x/4, 0).RGBA(); red == 0 {
			t.Errorf("the line at %d is lost", x)
		}
	}
}

func TestAScaledPhotographStaysUpright(t *testing.T) {
	t.Parallel()
	picture := black(2400, 48)
	draw.Draw(picture, image.Rect(0, 0, 100, 24), image.White, image.Point{}, draw.Src)
	plain := file(t, asJPEG, picture)
	for value, corner := range map[byte]image.Point{1: {2, 2}, 3: {1997, 37}, 6: {37, 2}, 8: {2, 1997}} {
		exif := []byte("\xFF\xE1\x00\x22Exif\x00\x00MM\x00\x2A\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00")
		_, decoded := fitted(t, slices.Concat(plain[:2], exif, []byte{value, 0, 0, 0, 0, 0, 0}, plain[2:]))
		if red, _, _, _ := decoded.At(corner.X, corner.Y).RGBA(); red < 0xE000 {
			t.Errorf("orientation %d: the white corner is not at %v of %v", value, corner, decoded.Bounds())
		}
	}
}

func TestWhatNoServiceWouldTakeIsRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	sound := file(t, png.Encode, black(40, 40))
	flipped := slices.Clone(sound)
	flipped[50] ^= 0xFF
	for data, want := range map[string]string{
		"":                                   "not a PNG",
		"GIF89a is a format":                 "not a PNG",
		string(sound[:45]):                   "damaged",
		string(flipped):                      "damaged",
		"GIF89a\xFF\xFF\xFF\xFF\x00\x00\x00": "million pixels",
	} {
		if _, err := Fit([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %q", data, err, want)
		}
	}
}

func BenchmarkFitAScreenshot(b *testing.B) {
	screen := image.NewRGBA(image.Rect(0, 0, 2560, 1440))
	draw.Draw(screen, screen.Rect, image.White, image.Point{}, draw.Src)
	data := file(b, png.Encode, screen)
	for b.Loop() {
		if _, err := Fit(data); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAWrongChecksumInAPNGsMetadataDoesNotCostTheImage(t *testing.T) {
	t.Parallel()
	const afterHeader = 33
	sound := file(t, png.Encode, black(20, 20))
	result, _ := fitted(t, slices.Concat(sound[:afterHeader], []byte("\x00\x00\x00\x01iCCPxbad!"), sound[afterHeader:]))
	if !bytes.Equal(result.Data, sound) {
		t.Errorf("the image has %d bytes, want %d", len(result.Data), len(sound))
	}
}
