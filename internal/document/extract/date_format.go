package extract

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/xuri/nfp"
)

// showDate formats a number of days. Months and weekdays are in English, except under Korean Excel's codes for weekdays.
func showDate(tokens []nfp.Token, days float64, from1904 bool) string {
	const lastDay = 2958465 // in the year 9999
	if days < 0 || days > lastDay {
		return general(days)
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 { // Excel takes 1900 for a leap year
		epoch = epoch.AddDate(0, 0, 1)
	}
	millis := int64(math.Round(days * 86400e3))
	at := time.UnixMilli(epoch.UnixMilli() + millis).UTC()
	codes := []string{""}
	for _, token := range tokens {
		if token.TType == nfp.TokenTypeDateTimes || token.TType == nfp.TokenTypeElapsedDateTimes {
			codes = append(codes, strings.ToLower(token.TValue))
		}
	}
	twelveHours := strings.Contains(strings.Join(codes, ""), "/")
	codes = append(codes, "")
	var text strings.Builder
	for _, token := range tokens {
		switch token.TType {
		case nfp.TokenTypeElapsedDateTimes:
			codes = codes[1:]
			unit := map[string]int64{"h": 3600e3, "m": 60e3}[codes[0][:1]]
			fmt.Fprintf(&text, "%0*d", len(codes[0]), millis/max(unit, 1e3))
		case nfp.TokenTypeDateTimes:
			minutes := strings.HasPrefix(codes[0], "h") || strings.HasPrefix(codes[2], "s")
			codes = codes[1:]
			text.WriteString(datePart(at, codes[0], minutes, twelveHours))
		case nfp.TokenTypeZeroPlaceHolder:
			text.WriteString(fmt.Sprintf("%03d", millis%1000)[:min(len(token.TValue), 3)])
		case nfp.TokenTypeDecimalPoint, nfp.TokenTypeThousandsSeparator:
			text.WriteString(token.TValue)
		default:
			text.WriteString(literal(token))
		}
	}
	return text.String()
}

// datePart gives one code's value. minutes says what m and mm mean in their place.
func datePart(at time.Time, code string, minutes, twelveHours bool) string {
	weekday := strings.Split("일월화수목금토", "")[at.Weekday()]
	switch {
	case strings.Contains(code, "/"):
		return at.Format("PM")
	case code == "aaa":
		return weekday
	case code == "aaaa":
		return weekday + "요일"
	case minutes && (code == "m" || code == "mm"):
		return fmt.Sprintf("%0*d", len(code), at.Minute())
	case twelveHours && (code == "h" || code == "hh"):
		return fmt.Sprintf("%0*d", len(code), (at.Hour()+11)%12+1)
	case code == "h" || code == "hh":
		return fmt.Sprintf("%0*d", len(code), at.Hour())
	}
	return at.Format(map[string]string{
		"y": "06", "yy": "06", "yyy": "2006", "yyyy": "2006", "e": "2006", "m": "1", "mm": "01", "mmm": "Jan", "mmmm": "January", "mmmmm": "Jan",
		"d": "2", "dd": "02", "ddd": "Mon", "dddd": "Monday", "s": "5", "ss": "05",
	}[code])
}
