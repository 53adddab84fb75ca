package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

type connectOptions struct {
	method                   string
	pairs                    []string
	readOnly, discard, guide bool
}

func (o *connectOptions) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&o.method, "method", "", "the sign-in `method`; \"ambit connect show SERVICE\" lists them")
	flags.StringArrayVar(&o.pairs, "set", nil, "a setting, as `FIELD=VALUE`; for a secret, give only FIELD, then type or pipe in the value")
	flags.BoolVar(&o.readOnly, "read-only", false, "request only read access, and hide the tools that write")
	flags.BoolVar(&o.guide, "guide", false, "only print the setup steps")
	flags.BoolVar(&o.discard, "discard", false, discardHelp)
}

// stdinIsTerminal says whether standard input is a person.
func (cl *commandLine) stdinIsTerminal() bool {
	return terminal.IsTerminal(os.Stdin) && cl.console != nil
}

// connect walks the user through a service's set-up and sign-in.
func (cl *commandLine) connect(ctx context.Context, service connect.Service, o connectOptions) error {
	earlier, _ := cl.Connections().Saved(ctx, service) // there may be none
	if earlier.OnlyCopy && !o.discard && !o.guide {
		return service.OnlyCopyError()
	}
	if o.method == "" && !o.guide && service.MethodOf(earlier).GeneratedSecret != "" {
		return usageError("connecting again would replace the key of %s. To change a setting, use `ambit connect set %s FIELD=VALUE`. To replace the key, give --method", earlier.Account.Name, service.Name)
	}
	method, err := cl.chooseMethod(ctx, service, o.method, earlier.Method)
	if err != nil {
		return err
	}
	fields := service.FieldsOf(method)
	values, named, err := givenValues(fields, o.pairs)
	if err != nil {
		return err
	}
	// Signing in again must not widen what was chosen.
	readOnly := o.readOnly || earlier.ReadOnly && !service.MethodOf(earlier).ReadOnly
	if o.guide {
		printGuide(cl.out, service.Guide(method, values, readOnly))
		return nil
	} else if cl.stdinIsTerminal() && earlier.Method != method.Name {
		printGuide(cl.err, service.Guide(method, values, readOnly))
	}
	// A person is asked for every field, and a pipe gives the secrets.
	for _, field := range fields {
		_, given := values[field.Name]
		if !given && !slices.ContainsFunc(named, called(field.Name)) && (cl.stdinIsTerminal() || field.Secret && !field.Optional) {
			named = append(named, field)
		}
	}
	if err := cl.readValues(ctx, named, values, earlier); err != nil {
		return err
	}
	signIn, err := cl.Connections().Connect(ctx, service, connect.Choice{Method: method.Name, Values: values, ReadOnly: readOnly, Discard: o.discard})
	if err != nil {
		return err
	}
	switch signIn.Flow {
	case connect.Device:
		cl.err.Line("Your code is " + terminal.Name(signIn.Code))
		err = cl.awaitSignIn(ctx, signIn.URL, nil, signIn)
	case connect.Browser:
		err = cl.awaitSignIn(ctx, signIn.URL, pasteAddress, signIn)
	case connect.Relayed:
		err = cl.awaitSignIn(ctx, signIn.URL, msg.New("cli.paste_text", "After you sign in, paste the text that the page shows:"), signIn)
	}
	return cl.thenShow(ctx, service, err)
}

// chooseMethod returns the one that is named, or else the earlier one, unless that is of a relay which is no longer used.
func (cl *commandLine) chooseMethod(ctx context.Context, service connect.Service, name, earlier string) (connect.Method, error) {
	if method, err := cl.Connections().Method(ctx, service, earlier); name == "" && earlier != "" && err == nil {
		return method, nil
	}
	if methods := cl.Connections().Methods(ctx, service); name == "" && len(methods) > 1 && cl.stdinIsTerminal() {
		var titles []string
		for _, method := range methods {
			titles = append(titles, method.Name+": "+method.Title.En)
		}
		picked, err := cl.console.Pick(ctx, "How to connect "+service.Title+" (Enter for 1):", titles)
		if err != nil {
			return connect.Method{}, err
		}
		name, _, _ = strings.Cut(picked, ":")
	}
	return cl.Connections().Method(ctx, service, name)
}

func printGuide(screen *terminal.Screen, steps []connect.SetupStep) {
	for i, step := range steps {
		screen.Line(strconv.Itoa(i+1) + ". " + step.Text.En)
		for line := range strings.Lines(strings.TrimSpace(step.Link + "\n" + step.Copy)) {
			screen.Line("   " + strings.TrimRight(line, "\n"))
		}
	}
}

func called(name string) func(connect.Field) bool {
	return func(field connect.Field) bool { return field.Name == name }
}

// givenValues reads FIELD=VALUE pairs. A secret would stay in the shell's history, so it is only named.
func givenValues(fields []connect.Field, pairs []string) (values connect.Values, named []connect.Field, _ error) {
	values = connect.Values{}
	for _, pair := range pairs {
		name, value, assigned := strings.Cut(pair, "=")
		name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_")
		switch i := slices.IndexFunc(fields, called(name)); {
		case i < 0:
			return nil, nil, usageError("write a setting as FIELD=VALUE; the fields are: %s", connect.FieldNames(fields))
		case fields[i].Secret && value != "":
			return nil, nil, usageError("%s is a secret, and a command line is not private. Give only its name, then type or pipe in the value", name)
		case assigned:
			values[name] = value
		case fields[i].Secret:
			named = append(named, fields[i])
		default:
			return nil, nil, usageError("give %s=VALUE", name)
		}
	}
	return values, named, nil
}

// readValues gets the values of fields from a person, or else from a pipe. One that is left empty stays as it was.
func (cl *commandLine) readValues(ctx context.Context, fields []connect.Field, values connect.Values, earlier store.Connection) error {
	if !cl.stdinIsTerminal() {
		return cl.pipedValues(ctx, fields, values)
	}
	for _, field := range fields {
		usual := cmp.Or(earlier.Settings[field.Name], field.Default)
		if slices.Contains(earlier.Secrets, field.Name) {
			usual = "the saved one"
		}
		value, err := cl.askValue(ctx, field, usual)
		if err != nil {
			return err
		} else if value != "" {
			values[field.Name] = value
		}
	}
	return nil
}

// pipedValues gives each field a line, and the last one all the rest.
func (cl *commandLine) pipedValues(ctx context.Context, fields []connect.Field, values connect.Values) error {
	if len(fields) == 0 {
		return nil
	}
	text, err := cl.readSecret(ctx, "")
	if err != nil || text == "" {
		return err
	}
	parts := strings.SplitN(text, "\n", len(fields))
	if len(parts) < len(fields) {
		return usageError("the piped input needs a line for each of %s, in that order", connect.FieldNames(fields))
	}
	for i, field := range fields {
		values[field.Name] = parts[i]
	}
	return nil
}

func (cl *commandLine) askValue(ctx context.Context, field connect.Field, usual string) (string, error) {
	prompt := field.Label.En
	if field.Choices != nil {
		prompt += ", " + strings.Join(field.Choices, " or ")
	}
	if usual != "" {
		prompt += fmt.Sprintf(" (Enter for %s)", usual)
	} else if field.Optional {
		prompt += " (Enter for none)"
	}
	if field.Hint.En != "" {
		cl.console.Screen.Line(field.Hint.En)
	}
	if field.Secret {
		return cl.readSecret(ctx, prompt+":")
	}
	return cl.console.Ask(ctx, prompt+":")
}
