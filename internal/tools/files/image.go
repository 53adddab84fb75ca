package files

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/image/webp"

	"ambit/internal/llm"
	"ambit/internal/tool"
)

// These are the most that every provider takes. The size is 5 MB once in base64.
const (
	maxImageBytes = 3840 << 10
	maxImageSide  = 8000
)

func isImage(kind string, head []byte) bool {
	if kind == "image/gif" { // whose signature could also begin a text
		return bytes.IndexByte(head, 0) >= 0 || !utf8.Valid(head)
	}
	return kind == "image/png" || kind == "image/jpeg" || kind == "image/webp"
}

// readImage checks what a provider would, since an image that it refuses would fail every later request too.
func readImage(file io.Reader, kind string, size int64) (tool.Result, error) {
	data, err := io.ReadAll(io.LimitReader(file, maxImageBytes+1))
	if err != nil {
		return tool.Result{}, err
	}
	if len(data) > maxImageBytes {
		return tool.Result{}, fmt.Errorf("the image is %s, over the limit of 3.75 MB. Make a smaller copy with a command and read that", byteSize(size))
	}
	config, err := measureImage(data, kind)
	if err != nil {
		return tool.Result{}, fmt.Errorf("the image is damaged or incomplete (%w). Make it again, or inspect it with a command", err)
	}
	if max(config.Width, config.Height) > maxImageSide {
		return tool.Result{}, fmt.Errorf("the image is %dx%d, over the limit of %d pixels a side. Make a smaller copy with a command and read that", config.Width, config.Height, maxImageSide)
	}
	summary := fmt.Sprintf("%s image, %dx%d", strings.ToUpper(strings.TrimPrefix(kind, "image/")), config.Width, config.Height)
	return tool.Result{Text: "[" + summary + "]", Summary: summary, Images: []llm.Image{{MediaType: kind, Data: data}}}, nil
}

func measureImage(data []byte, kind string) (image.Config, error) {
	switch {
	case kind == "image/png" && bytes.Contains(data, []byte("IEND")):
		return png.DecodeConfig(bytes.NewReader(data))
	case kind == "image/jpeg" && bytes.Contains(data, []byte("\xFF\xD9")):
		return jpeg.DecodeConfig(bytes.NewReader(data))
	case kind == "image/gif":
		return gif.DecodeConfig(bytes.NewReader(data))
	case kind == "image/webp" && int64(binary.LittleEndian.Uint32(data[4:])) <= int64(len(data)-8):
		return webp.DecodeConfig(bytes.NewReader(data))
	}
	return image.Config{}, errors.New("its end is missing")
}
