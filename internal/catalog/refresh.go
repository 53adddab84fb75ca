package catalog

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"ambit/internal/egress"
	"ambit/internal/msg"
)

const (
	// Source is where a refresh gets its data, unless the user names a mirror.
	Source = "https://models.dev/api.json"

	largestSource  = 64 << 20
	refreshTimeout = 2 * time.Minute
)

// Refresh replaces the table at path with the data at source, and returns how many models that has.
// On any failure the table stays as it was.
func Refresh(ctx context.Context, client egress.Doer, source, path string, now time.Time) (int, error) {
	if !now.After(timeOf(builtIn)) {
		return 0, msg.New("catalog.clock_behind", "this machine's clock is behind the date of the built-in table, so a new table would count as older. Set the clock")
	}
	content, err := download(ctx, client, source)
	if err != nil {
		return 0, err
	}
	table, err := ReadModelsDev(content)
	if err != nil {
		return 0, err
	}
	count := 0
	for _, service := range Services() {
		if len(table[service.Name]) == 0 && essential(service.Name) {
			return 0, msg.New("catalog.no_models", "it has no models of {name}", service.Name)
		}
		count += len(table[service.Name])
	}
	table.keepTiers()
	encoded, err := table.Encode(now)
	if err != nil {
		return 0, err
	}
	return count, replace(path, encoded)
}

// essential reports whether a source without models of this service must be damaged.
func essential(service string) bool {
	return service == "openai" || service == "anthropic" || service == "gemini"
}

func download(ctx context.Context, client egress.Doer, source string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, msg.New("catalog.unreachable", "it cannot be reached: {cause}", egress.FailureReason(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, msg.New("catalog.status", "it answered with status {status}", response.StatusCode)
	}
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, largestSource))
}

func replace(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
