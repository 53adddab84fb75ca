package files

import (
	"strconv"
)

// Convert implements tool.Converter for a read that names its last line.
func (readInput) Convert(arguments map[string]any) {
	numberToText(arguments, "pages")
	if lines, given := arguments["view_range"].([]any); given && len(lines) == 2 && arguments["offset"] == nil && arguments["end_line"] == nil {
		arguments["offset"], arguments["end_line"] = lines[0], lines[1]
		delete(arguments, "view_range")
	}
	first, _ := arguments["offset"].(float64)
	first = max(first, 1)
	for _, name := range []string{"end_line", "line_end", "endLine"} {
		last, given := arguments[name].(float64)
		switch {
		case !given || arguments["limit"] != nil:
		case last == -1: // to the end
			delete(arguments, name)
		case last >= first:
			arguments["limit"] = last - first + 1
			delete(arguments, name)
		}
	}
}

// Convert implements tool.Converter for the options of grep and its kin.
func (searchInput) Convert(arguments map[string]any) {
	for _, name := range []string{"-A", "-B"} {
		if lines, given := arguments[name].(float64); given {
			context, _ := arguments["context"].(float64)
			arguments["context"] = max(context, lines)
			delete(arguments, name)
		}
	}
	if mode := arguments["output_mode"]; (mode == "content" || mode == "files_with_matches") && arguments["files_only"] == nil {
		arguments["files_only"] = mode != "content"
		delete(arguments, "output_mode")
	}
	if sensitive, given := arguments["case_sensitive"].(bool); given && arguments["ignore_case"] == nil {
		arguments["ignore_case"] = !sensitive
		delete(arguments, "case_sensitive")
	}
	delete(arguments, "-n") // lines are always numbered
}

// Convert implements tool.Converter for a listing that asks for what it gets anyway.
func (listInput) Convert(arguments map[string]any) {
	if arguments["recursive"] == true {
		delete(arguments, "recursive")
	}
}

// Convert takes a number for cell.
func (editInput) Convert(arguments map[string]any) { numberToText(arguments, "cell") }

func numberToText(arguments map[string]any, name string) {
	if number, ok := arguments[name].(float64); ok {
		arguments[name] = strconv.FormatFloat(number, 'f', -1, 64)
	}
}
