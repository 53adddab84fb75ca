package imapmail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"ambit/internal/connect"
	"ambit/internal/connect/mailbox"
	"ambit/internal/msg"
)

func (s *session) Resolve(ctx context.Context, change mailbox.Change, _ []mailbox.Message) (_ mailbox.Change, warnings []*msg.Message, _ error) {
	for _, label := range slices.Concat(change.Add, change.Remove) {
		if !isKeyword(label) {
			return change, nil, fmt.Errorf("IMAP cannot store the label %q: it takes only ASCII letters, digits and _-./+. Use such a name, or move the mail to a folder", label)
		}
	}
	if err := s.connect(ctx); err != nil || change.Place == "" {
		return change, nil, err
	}
	to, exists, err := s.destination(change.Place)
	switch {
	case err != nil:
		return change, nil, err
	case to.role == view:
		return change, nil, errors.New("that folder only shows mail that is in others. Name another")
	case !exists:
		warnings = append(warnings, msg.New("post.new_folder", "The folder {name:q} does not exist yet, and will be created.", to.name))
	}
	change.Place, change.Role = to.name, to.role
	return change, warnings, nil
}

// Apply takes one mail at a time, so that the new id of each is certain.
func (s *session) Apply(ctx context.Context, change mailbox.Change, mails []mailbox.Message) (changed []mailbox.Changed, _ error) {
	add, remove := flags(change)
	for _, m := range mails {
		from, uid, err := s.locate(ctx, m.ID, true)
		if err != nil {
			return changed, err
		} else if err := from.canKeep(add); err != nil {
			return changed, err
		}
		now := mailbox.Changed{Before: m, ID: m.ID}
		err = s.store(uid, imap.StoreFlagsAdd, add...)
		if err == nil {
			err = s.store(uid, imap.StoreFlagsDel, remove...)
		}
		if err == nil && change.Place != "" && change.Place != from.name {
			now.ID, err = s.move(from, uid, change.Place)
		}
		untouched := err != nil && now.ID == m.ID && len(add)+len(remove) == 0
		if !untouched {
			changed = append(changed, now)
		}
		if err != nil {
			return changed, err
		}
	}
	return changed, nil
}

func flags(change mailbox.Change) (add, remove []imap.Flag) {
	set := func(flag imap.Flag, on bool) {
		if on {
			add = append(add, flag)
		} else {
			remove = append(remove, flag)
		}
	}
	if change.Read != nil {
		set(imap.FlagSeen, *change.Read)
	}
	if change.Starred != nil {
		set(imap.FlagFlagged, *change.Starred)
	}
	for i, label := range slices.Concat(change.Add, change.Remove) {
		set(imap.Flag(label), i < len(change.Add))
	}
	return add, remove
}

// canKeep fails for a change that the server would accept and then forget.
func (f *selection) canKeep(flags []imap.Flag) error {
	if f.ReadOnly {
		return errors.New("the server does not allow changes in that folder")
	}
	for _, flag := range flags {
		listed := slices.ContainsFunc(f.PermanentFlags, func(kept imap.Flag) bool {
			return strings.EqualFold(string(kept), string(flag)) || kept == imap.FlagWildcard && isKeyword(string(flag))
		})
		if !listed && f.PermanentFlags != nil {
			return fmt.Errorf("the server does not keep the label or mark %q in that folder. Move the mail to a folder instead", flag)
		}
	}
	return nil
}

func (s *session) store(uid imap.UID, op imap.StoreFlagsOp, flags ...imap.Flag) error {
	if len(flags) == 0 {
		return nil
	}
	return s.explain(s.server, s.imap.Store(imap.UIDSetNum(uid), &imap.StoreFlags{Op: op, Silent: true, Flags: flags}, nil).Close(), true)
}

// move returns the id that the mail has afterwards, also with an error, or nothing if that is not known.
func (s *session) move(from *selection, uid imap.UID, place string) (string, error) {
	old, caps := from.id(uid).String(), s.imap.Caps()
	to, err := s.ensure(place)
	if err != nil {
		return old, err
	}
	var before *imap.StatusData
	if !caps.Has(imap.CapUIDPlus) {
		if before, err = s.status(to); err != nil {
			return old, err
		}
	}
	validity, uids, err := s.transfer(uid, to)
	if errors.Is(err, connect.ErrOutcomeUnknown) {
		return "", err
	} else if err != nil {
		return old, err
	}
	var id string
	if before != nil {
		// If just one mail has come since, it is this one.
		if after, err := s.status(to); err == nil && after.UIDValidity == before.UIDValidity && after.UIDNext == before.UIDNext+1 {
			id = mailID{to.key(), before.UIDValidity, before.UIDNext}.String()
		}
	} else if len(uids) == 1 {
		id = mailID{to.key(), validity, uids[0].Start}.String()
	}
	if caps.Has(imap.CapMove) {
		return id, nil
	}
	return id, s.dropOriginal(uid)
}

func (s *session) status(f folder) (*imap.StatusData, error) {
	data, err := s.imap.Status(f.name, &imap.StatusOptions{UIDNext: true, UIDValidity: true}).Wait()
	return data, s.failed(err)
}

// transfer moves a mail, or copies it if the server cannot. It avoids the library's own stand-in
// for MOVE, which deletes without waiting for the copy, and may expunge other mail.
func (s *session) transfer(uid imap.UID, to folder) (validity uint32, uids imap.UIDSet, _ error) {
	if !s.imap.Caps().Has(imap.CapMove) {
		copied, err := s.imap.Copy(imap.UIDSetNum(uid), to.name).Wait()
		if err != nil {
			return 0, nil, s.explain(s.server, err, true)
		}
		return copied.UIDValidity, copied.DestUIDs, nil
	}
	moved, err := s.imap.Move(imap.UIDSetNum(uid), to.name).Wait()
	if err != nil {
		return 0, nil, s.explain(s.server, err, true)
	}
	uids, _ = moved.DestUIDs.(imap.UIDSet)
	return moved.UIDValidity, uids, nil
}

// dropOriginal follows a copy. Without UIDPLUS it only marks the mail, since a plain EXPUNGE
// would also destroy whatever another program has marked.
func (s *session) dropOriginal(uid imap.UID) error {
	if err := s.store(uid, imap.StoreFlagsAdd, imap.FlagDeleted); err != nil || !s.imap.Caps().Has(imap.CapUIDPlus) {
		return err
	}
	return s.explain(s.server, s.imap.UIDExpunge(imap.UIDSetNum(uid)).Close(), true)
}
