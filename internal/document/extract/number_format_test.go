package extract

import "testing"

func TestNumbersAreShownAsInASpreadsheet(t *testing.T) {
	const accounts = `_(* #,##0.00_);_(* \(#,##0.00\);_(* "-"??_);_(@_)`
	for _, c := range []struct {
		code   string
		number float64
		want   string
	}{
		{"", 0.30000000000000004, "0.3"},
		{"General", -12.5, "-12.5"},
		{"@", 7, "7"},
		{"0.00", 1.005, "1.01"},
		{"0", -2.5, "-3"},
		{"#,##0.00", 1234567.891, "1,234,567.89"},
		{"#.##", 0.5, ".5"},
		{"0.0%", 0.1234, "12.3%"},
		{"0.00E+00", 12345, "1.23E+04"},
		{"000-0000", 12345, "001-2345"},
		{`#,##0,`, 1234567, "1,235"},
		{`0.0,,"M"`, 1234567, "1.2M"},
		{`[$₩-412]#,##0`, 5000, "₩5,000"},
		{`"$"#,##0;[Red]\-"$"#,##0`, -5000, "-$5,000"},
		{accounts, -1234.5, "(1,234.50)"},
		{accounts, 0, "-"},
		{"# ?/?", 1.5, "1.5"},
		{`yyyy"년" m"월" d"일" aaaa`, 45000, "2023년 3월 15일 수요일"},
		{"mmm d, yyyy", 45000, "Mar 15, 2023"},
		{"yyyy.mm.dd", 1, "1900.01.01"},
		{"h:mm AM/PM", 0.75, "6:00 PM"},
		{"[h]:mm:ss", 1.5, "36:00:00"},
		{"mm:ss.0", 61.5 / 86400, "01:01.5"},
		{"yyyy", -1, "-1"},
	} {
		if got := parseFormat(c.code).show(c.number, false); got != c.want {
			t.Errorf("%v as %s is %q, want %q", c.number, c.code, got, c.want)
		}
	}
}
