package sandbox

import (
	"testing"

	"ambit/internal/testenv"
)

func TestPreCommitFindsTheUsersEnvironmentsAndNothingElse(t *testing.T) {
	at(t, []setting{full, reduced}, func(t *testing.T, r *rig) {
		testenv.Write(t, r.home, map[string]string{".cache/pre-commit/db.db": "1", ".cache/pre-commit/repoab/env": "2", ".cache/pre-commit/patch1": "private"})
		testenv.Write(t, r.workspace, map[string]string{".pre-commit-config.yaml": ""})
		users := r.path("home/.cache/pre-commit")
		r.equal(r.allows(`: git; echo -n more >>"$PRE_COMMIT_HOME/db.db"; cat `+users+`/repoab/env`), "2")
		r.equal(r.allows(`: git; cat "$PRE_COMMIT_HOME/db.db"`), "1more")
		r.stops(`: git; cat ` + users + `/patch1`)
		r.stops(`: git; echo >` + users + `/repoab/env`)
		r.stops(`cat ` + users + `/repoab/env`)
		testenv.Write(t, users, map[string]string{"db.db": "newer"})
		r.equal(r.allows(`: git; cat "$PRE_COMMIT_HOME/db.db"`), "newer")
	})
}
