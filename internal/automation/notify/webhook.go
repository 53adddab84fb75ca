package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/provider/wire"
)

// The URL is a secret: whoever has it can post there.
const addressSecret = "notices/webhook"

// ErrAddress refuses a webhook URL without repeating it.
var ErrAddress = msg.New("notify.url", "a webhook for notices needs a whole URL, with https unless it is on this machine, such as https://ntfy.sh/your-topic")

// keepAddress saves the URL, or forgets it if it is empty, and returns its host.
func (n Notifier) keepAddress(ctx context.Context, address string) (string, error) {
	if address = strings.TrimSpace(address); address == "" {
		return "", n.Vault.Delete(ctx, addressSecret)
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && (parsed.Scheme != "http" || !wire.Loopback(parsed.Hostname())) {
		return "", ErrAddress
	}
	return parsed.Host, n.Vault.Set(ctx, addressSecret, parsed.Host, address)
}

// toWebhook posts JSON. Slack reads its "text"; ntfy is told by headers, which Slack ignores, to show its "message".
func (n Notifier) toWebhook(ctx context.Context, host, text string) error {
	address, err := n.Vault.Get(ctx, addressSecret, host)
	if err != nil {
		return msg.New("notify.not_sent", "nothing was sent to {host}: {cause}", host, err)
	}
	forSlack := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace("Ambit: " + text)
	body, _ := json.Marshal(map[string]string{"text": forSlack, "message": text}) // strings always encode
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return ErrAddress
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "X-Template": {"yes"}, "X-Title": {"Ambit"}, "X-Message": {"{{.message}}"}}
	response, err := n.HTTP.Do(request)
	if err != nil {
		return msg.New("notify.not_reached", "nothing reached {host}: {cause}", host, egress.FailureReason(err)) // the error's own text holds the URL
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return msg.New("notify.status", "{host} answered with status {status}", host, response.StatusCode)
	}
	return nil
}
