// Command services serves the fakes of every outside service to the browser tests, until its input ends.
//
//	services AUTHORITY_FILE
//
// It writes the certificate of the fakes' authority to that file, and prints one line of JSON. A process
// reaches the fakes, and no other host, with that line's proxy as HTTPS_PROXY and the file as SSL_CERT_FILE.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"

	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/github/githubtest"
	"ambit/internal/connect/google/googletest"
	"ambit/internal/connect/notion/notiontest"
	"ambit/internal/connect/slack/slacktest"
	"ambit/internal/connect/solana/solanatest"
)

type fakes struct {
	world  *connecttest.World
	google *googletest.Fake
	slack  *slacktest.Fake
	github *githubtest.Fake
	notion *notiontest.Fake
	solana *solanatest.Fake
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "services:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 {
		return errors.New("name the file to write the authority's certificate to")
	}
	f := fakes{connecttest.NewWorld(), googletest.New(), slacktest.New(), githubtest.New(), notiontest.New(), solanatest.New()}
	defer f.world.Close()
	defer f.solana.Close()
	f.world.Serve(f.google, googletest.Hosts()...)
	f.world.Serve(f.slack, slacktest.Hosts()...)
	f.world.Serve(f.github, githubtest.Hosts()...)
	f.world.Serve(f.notion, notiontest.Hosts()...)
	f.world.Serve(f.solana, solanatest.Hosts()...)
	control := httptest.NewServer(f.control())
	defer control.Close()

	if err := os.WriteFile(args[0], f.world.Authority(), 0o600); err != nil {
		return err
	}
	if err := json.NewEncoder(os.Stdout).Encode(map[string]any{
		"proxy": f.world.ProxyURL(), "authority": args[0], "control": control.URL, "seeded": f.seed(),
		"app": map[string]string{"client_id": connecttest.ClientID, "client_secret": connecttest.ClientSecret},
	}); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}
