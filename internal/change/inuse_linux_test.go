package change

import (
	"bufio"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	_ "modernc.org/sqlite"
)

// program is a second process that answers each line once it has carried it out.
type program struct {
	do   func(line string)
	quit func()
	kill func()
}

func (f *fixture) start(cmd *exec.Cmd) program {
	cmd.Dir = f.work
	in, err := cmd.StdinPipe()
	must(f.t, err)
	out, err := cmd.StdoutPipe()
	must(f.t, err)
	must(f.t, cmd.Start())
	answers := bufio.NewScanner(out)
	return program{
		do: func(line string) {
			_, err := fmt.Fprintln(in, line)
			must(f.t, err)
			answers.Scan()
			equal(f.t, line, answers.Text(), "done")
		},
		quit: func() { must(f.t, in.Close()); must(f.t, cmd.Wait()) },
		kill: func() { must(f.t, cmd.Process.Kill()); _ = cmd.Wait() },
	}
}

func (f *fixture) startDatabase() program {
	cmd := exec.CommandContext(f.t.Context(), os.Args[0], "-test.run=^TestDatabaseProcess$")
	cmd.Env = []string{"CHILD_DATABASE=dev.db", "GORACE=atexit_sleep_ms=0"}
	p := f.start(cmd)
	p.do("pragma journal_mode=wal; create table if not exists t(n)")
	return p
}

func TestDatabaseProcess(t *testing.T) {
	if os.Getenv("CHILD_DATABASE") == "" {
		t.Skip("the body of the application that other tests run")
	}
	db, err := sql.Open("sqlite", os.Getenv("CHILD_DATABASE"))
	must(t, err)
	defer db.Close()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		_, err := db.ExecContext(t.Context(), lines.Text())
		must(t, err)
		fmt.Println("done")
	}
}

func (f *fixture) rows() (rows string) {
	db, err := sql.Open("sqlite", filepath.Join(f.work, "dev.db"))
	must(f.t, err)
	defer db.Close()
	must(f.t, db.QueryRowContext(f.t.Context(), "select group_concat(n) from t").Scan(&rows))
	return rows
}

func TestAFileThatIsOpenForWritingIsLeftAlone(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"log": "0\n", "read": "0\n"})
	f.command("r", "echo 1 >> log; echo 1 > made; echo 1 >> read")
	shell := f.start(exec.CommandContext(t.Context(), "sh", "-c", `while read line; do eval "$line"; echo done; done`))
	shell.do("exec 3>>log 4>>made 5<read")
	report := f.undo(Selection{})
	equal(t, "restored", report.Restored, []string{"read"})
	mentions(t, report.Conflicts, "{log a program has it open", "{made a program has it open")

	shell.do("exec 3>&- 4>&-")
	equal(t, "restored once closed", f.undo(Selection{Run: "r"}).Restored, []string{"log", "made"})
	shell.do("exec 3>>log")
	mentions(t, f.redo(Selection{}).Conflicts, "{log a program has it open")
	shell.do("echo later >&3")
	shell.quit()
	equal(t, "log", f.read("log"), "0\nlater\n")
}

func TestALiveDatabaseLosesNoRows(t *testing.T) {
	t.Parallel()
	f := plain(t, nil)
	app := f.startDatabase()
	app.do("insert into t values (1)")
	c := f.begin("r", false)
	app.do("insert into t values (2)")
	f.write("made", "1")
	f.finish(c)

	report := f.undo(Selection{})
	equal(t, "restored", report.Restored, []string{"made"})
	mentions(t, report.Conflicts, "{dev.db-wal a program has the database dev.db open")
	app.do("insert into t values (3)")
	app.kill()
	equal(t, "rows", f.rows(), "1,2,3")
}

func TestADatabaseIsRestoredWithAllItsFilesOrNotAtAll(t *testing.T) {
	t.Parallel()
	insert := func(f *fixture, n int) program {
		app := f.startDatabase()
		app.do(fmt.Sprintf("insert into t values (%d)", n))
		return app
	}
	// The run finds a log, and folds it into the database.
	prepare := func() *fixture {
		f := plain(t, nil)
		insert(f, 1).kill()
		c := f.begin("r", false)
		insert(f, 2).quit()
		f.finish(c)
		return f
	}

	f := prepare()
	mentions(t, f.undo(Selection{Keep: []string{"dev.db"}}).Conflicts, "{dev.db-wal it is part of one database with dev.db,")
	equal(t, "conflicts", f.undo(Selection{Run: "r"}).Conflicts, nil)
	equal(t, "rows", f.rows(), "1")

	f = prepare()
	insert(f, 3).quit()
	equal(t, "restored beside a newer database", f.undo(Selection{}).Restored, nil)
	equal(t, "rows", f.rows(), "1,2,3")

	f = plain(t, nil)
	insert(f, 1).quit()
	c := f.begin("r", false)
	insert(f, 2).quit()
	f.finish(c)
	insert(f, 3).kill()
	equal(t, "restored beneath a newer log", f.undo(Selection{}).Restored, nil)
	equal(t, "rows", f.rows(), "1,2,3")
}

func TestAFileIsNoDatabaseByItsNameAlone(t *testing.T) {
	t.Parallel()
	f := plain(t, map[string]string{"travel": "1", "travel-journal": "1"})
	before := f.picture()
	f.edit("r", "travel", "-")
	f.undoes(before)
}
