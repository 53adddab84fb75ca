package command

import (
	"encoding/json"
	"fmt"
	"slices"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/tool"
)

// maxAskedGrants keeps a question short enough to be read.
const maxAskedGrants = 8

// declareGrants adds the grants that a call asks for and that commands do not have yet, each with what it opens.
func (r *Runner) declareGrants(asked []string, p *plan, effects *tool.Effects) error {
	if len(asked) == 0 || effects.Command.Sandbox == tool.SandboxOff {
		return nil
	}
	if len(asked) > maxAskedGrants {
		return fmt.Errorf("ask for at most %d grants at once", maxAskedGrants)
	}
	profile, err := r.config.Sandbox.Profile()
	if err != nil {
		return err
	}
	for _, text := range asked {
		grant, err := sandbox.ParseGrant(text)
		if err == nil {
			err = grant.CheckPlace(r.config.Workspace.Writable())
		}
		switch {
		case err != nil:
			return err
		case p.readOnly && !grant.OnlyReads():
			return fmt.Errorf("a read-only command cannot have the grant %s", grant)
		case slices.Contains(profile.Values(grant.Kind), grant.Value) || slices.Contains(p.grants, grant):
			continue
		}
		p.grants, effects.Command.Grants = append(p.grants, grant), append(effects.Command.Grants, grant.String())
		effects.Warn(describeGrant(grant))
	}
	return nil
}

func describeGrant(grant sandbox.Grant) *msg.Message {
	value := proc.EscapeInvisible(grant.Value)
	switch grant.Kind {
	case sandbox.GrantPort:
		return msg.New("grant.asks_port", "It asks to reach the port {value} of this machine.", value)
	case sandbox.GrantSocket:
		return msg.New("grant.asks_socket", "It asks to use the socket {value}, and could then do whatever that server allows.", value)
	case sandbox.GrantEnv:
		return msg.New("grant.asks_env", "It asks for your variable {value}.", value)
	case sandbox.GrantFile:
		return msg.New("grant.asks_file", "It asks to read the secrets in {value}.", value)
	case sandbox.GrantFolder:
		return msg.New("grant.asks_folder", "It asks to read all of {value}, including any secrets there.", value)
	default:
		return msg.New("grant.asks_folder_rw", "It asks to read and change all of {value}, which undo does not cover.", value)
	}
}

// askForGrants tells the model how to have the user asked.
func askForGrants(grants []string) string {
	encoded, _ := json.Marshal(grants) // they are strings
	return "If that is the cause, do not work around it: call run_command again with grants: " + string(encoded) + ", which asks the user"
}
