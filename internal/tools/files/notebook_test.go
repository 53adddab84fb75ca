package files

import (
	"encoding/json"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func cellCall(cell any, old, text string) call {
	return editCall("a.ipynb", old, text).with("cell", cell)
}

func TestEditingACellLeavesTheOtherBytesAlone(t *testing.T) {
	t.Parallel()
	const token = "ghp_" + "R7kq2Lm9Xw4Tz8Bn3Vc6Hy1Jd5Fs0Ga2PeUi"
	for _, lineEnd := range []string{"\n", "\r\n"} {
		before := strings.NewReplacer("\n", lineEnd, "one", `\u006fne `+token).Replace(twoCells)
		c := begin(t, map[string]string{"a.ipynb": before})
		c.says(readCall("a.ipynb").with("pages", 2), "insert code")
		c.do(cellCall(2, "print(x)", "if x < \"한\":\n\tpass"))
		c.holds("a.ipynb", strings.Replace(before, `"print(x)"`, `"if x < \"한\":\n",`+lineEnd+`    "\tpass"`, 1))
		c.do(cellCall("2", "if x < \"한\":\n\tpass", "print(x)"))
		for _, place := range []string{"1", "2", "3"} {
			c.do(cellCall("insert code "+place, "", "new\ncell"))
			c.says(readCall("a.ipynb").with("pages", place), "3 cells", ": code]\n2\tnew\n3\tcell\n")
			c.do(cellCall("delete "+place, "new\ncell", ""))
			c.holds("a.ipynb", before)
		}
	}
}

func TestANotebookOnOneLineCanBeFilledAndEmptied(t *testing.T) {
	t.Parallel()
	const empty = `{"cells":[],"nbformat":4,"nbformat_minor":5}`
	c := begin(t, map[string]string{"a.ipynb": empty})
	c.do(cellCall("insert markdown 1", "", ""), cellCall("insert markdown 1", "", ""), cellCall("2", "", "# Title"))
	var notebook struct {
		Cells []struct {
			ID     string
			Source []string
		}
	}
	c.check(json.Unmarshal([]byte(testenv.Read(t, c.dir, "a.ipynb")), &notebook))
	if cells := notebook.Cells; len(cells) != 2 || cells[0].ID == cells[1].ID || cells[1].Source[0] != "# Title" {
		t.Errorf("the cells are %v", cells)
	}
	c.do(cellCall("delete 1", "", ""), cellCall("delete 1", "# Title", ""))
	c.holds("a.ipynb", empty)
}

func TestACellEditThatDoesNotFitIsRefused(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a.ipynb": twoCells, "a.txt": "x"})
	c.refuses("not in that cell", cellCall("1", "print", "say"))
	c.refuses("2 times", cellCall("2", "x", "y"))
	c.refuses("the last is 2", cellCall("3", "x", "y"))
	c.refuses("the last is 2", cellCall("insert code 4", "", "y"))
	c.refuses("all its source", cellCall("delete 2", "print(x)", ""))
	c.refuses("names no cell", cellCall("drop 2", "x", ""))
	c.refuses("as a notebook", editCall("a.txt", "x", "y").with("cell", "1"))
	c.holds("a.ipynb", twoCells)
}
