package cli

import (
	"github.com/spf13/cobra"

	"ambit/internal/endpoint"
	"ambit/internal/provider"
	"ambit/internal/store"
)

// accessOptions are the flags that give a provider more than a key.
type accessOptions struct {
	headers    []string
	keyCommand string
}

func (o *accessOptions) addFlags(command *cobra.Command) {
	command.Flags().StringArrayVar(&o.headers, "header", nil, "send this `header` to the provider, as 'Name: value' (repeatable)")
	command.Flags().StringVar(&o.keyCommand, "key-command", "", "get a short-lived key from this `command`, which runs outside the sandbox")
}

func (o accessOptions) given() bool { return len(o.headers) > 0 || o.keyCommand != "" }

func (o accessOptions) credentials(p store.Provider) (endpoint.Credentials, error) {
	given := endpoint.Credentials{KeyCommand: o.keyCommand}
	if o.given() && provider.Protocol(p.Protocol).OnDevice() {
		return given, usageError("the provider %s runs a model on this device, so --header and --key-command do not apply", p.Name)
	}
	var err error
	if given.Header, err = endpoint.ParseHeaders(o.headers); err == nil && o.keyCommand != "" {
		_, err = endpoint.SplitKeyCommand(o.keyCommand)
	}
	return given, err
}

// useAccessFlags makes --header and --key-command hold in this process, for p's origin.
func (cl *commandLine) useAccessFlags(p store.Provider) error {
	given, err := cl.access.credentials(p)
	cl.Providers = cl.Providers.WithCredentials(p, given)
	return err
}
