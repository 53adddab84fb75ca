package files

import (
	"fmt"
	"io"

	"ambit/internal/imaging"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

func readImage(file io.Reader, kind string) (tool.Result, error) {
	data, err := io.ReadAll(io.LimitReader(file, imaging.MaxInput+1))
	if err != nil {
		return tool.Result{}, err
	}
	fitted, err := imaging.Fit(data)
	if err != nil {
		return tool.Result{}, fmt.Errorf("the image %w. Inspect or convert it with a command", err)
	}
	summary := msg.New("summary.image", "{kind} image, {size}", imaging.Format(kind), fitted.Dimensions())
	return tool.Result{Text: "[" + summary.Text + "]", Images: []llm.Image{fitted.Image}}.WithSummary(summary), nil
}
