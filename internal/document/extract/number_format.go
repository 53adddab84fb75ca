package extract

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/nfp"
)

// numberFormat is a spreadsheet's format code: its sections for positive numbers, negative ones and zero.
type numberFormat []nfp.Section

// builtInFormat returns a code that files give only by number. Dates that follow the reader's locale are in ISO order.
func builtInFormat(id int) string {
	switch {
	case id == 14, id >= 27 && id <= 31, id >= 34 && id <= 36, id >= 50 && id <= 58:
		return "yyyy-mm-dd"
	case id >= 5 && id <= 8, id >= 41 && id <= 44: // with the locale's currency, which is left out
		return []string{"#,##0;(#,##0)", "#,##0.00;(#,##0.00)"}[(id-1)%4/2]
	}
	return map[int]string{
		1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 48: "0.0E+0",
		15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss",
		22: "yyyy-mm-dd h:mm", 32: "h:mm", 33: "h:mm:ss", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0",
		37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)",
	}[id]
}

func parseFormat(code string) numberFormat {
	parser := nfp.NumberFormatParser()
	return slices.DeleteFunc(parser.Parse(code), func(s nfp.Section) bool { return s.Type == nfp.TokenSectionText })
}

func has(tokens []nfp.Token, kinds ...string) bool {
	return slices.ContainsFunc(tokens, func(t nfp.Token) bool { return slices.Contains(kinds, t.TType) })
}

// show formats a number. Under a code with conditions or fractions, it gives the plain number.
func (f numberFormat) show(number float64, from1904 bool) string {
	if len(f) == 0 || math.IsInf(number, 0) || math.IsNaN(number) || has(f[0].Items, nfp.TokenTypeCondition, nfp.TokenTypeFraction) {
		return general(number)
	}
	tokens, sign := f[0].Items, ""
	switch {
	case has(tokens, nfp.TokenTypeDateTimes, nfp.TokenTypeElapsedDateTimes):
		return showDate(tokens, number, from1904)
	case number < 0 && len(f) > 1:
		tokens = f[1].Items
	case number < 0:
		sign = "-"
	case number == 0 && len(f) > 2:
		tokens = f[2].Items
	}
	return sign + strings.TrimSpace(showNumber(tokens, math.Abs(number)))
}

// general has the 15 digits that a spreadsheet keeps.
func general(number float64) string { return strconv.FormatFloat(number, 'G', 15, 64) }

// literal returns what a token shows whatever the number is.
func literal(token nfp.Token) string {
	switch token.TType {
	case nfp.TokenTypeLiteral, nfp.TokenTypePercent, nfp.TokenTypeDigitalPlaceHolder:
		return strings.Trim(token.TValue, "?")
	case nfp.TokenTypeCurrencyLanguage:
		for _, part := range token.Parts {
			if part.Token.TType == nfp.TokenSubTypeCurrencyString {
				return part.Token.TValue
			}
		}
	}
	return ""
}

// layout is what a section's placeholders say about the digits.
type layout struct {
	// whole, decimals and exponent are the placeholders of each part.
	whole, decimals, exponent string
	grouped, scientific       bool
	// scale is the power of ten that the number is multiplied by.
	scale int
}

func isDigits(token nfp.Token) bool {
	return token.TType == nfp.TokenTypeZeroPlaceHolder || token.TType == nfp.TokenTypeHashPlaceHolder
}

func layoutOf(tokens []nfp.Token) (l layout) {
	part := &l.whole
	for i, token := range tokens {
		switch {
		case isDigits(token):
			*part += token.TValue
		case token.TType == nfp.TokenTypeDecimalPoint:
			part = &l.decimals
		case token.TType == nfp.TokenTypeExponential:
			part, l.scientific = &l.exponent, true
		case token.TType == nfp.TokenTypePercent:
			l.scale += 2
		case scales(tokens, i):
			l.scale -= 3 * len(token.TValue)
		case token.TType == nfp.TokenTypeThousandsSeparator:
			l.grouped = true
		}
	}
	return l
}

// scales reports whether a token is commas after the last digit, each of which divides by a thousand.
func scales(tokens []nfp.Token, i int) bool {
	return i > 0 && tokens[i].TValue != "" && strings.Trim(tokens[i].TValue, ",") == "" &&
		!slices.ContainsFunc(tokens[i:], isDigits) && (isDigits(tokens[i-1]) || scales(tokens, i-1))
}

// digits rounds as a spreadsheet does: in decimal, and a half away from zero.
func (l layout) digits(number float64) (whole, rest string) {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(number, 'e', 14, 64), "e")
	exponent, _ := strconv.Atoi(power) // FormatFloat wrote it
	if exponent += l.scale; l.scientific {
		rest, exponent = fmt.Sprintf("E%+0*d", len(l.exponent)+1, exponent), 0
	}
	exact, _ := new(big.Rat).SetString(mantissa + "e" + strconv.Itoa(exponent))
	if exact == nil {
		return general(number), ""
	}
	whole, decimals, _ := strings.Cut(exact.FloatString(len(l.decimals)), ".")
	if kept := max(len(strings.TrimRight(decimals, "0")), strings.LastIndex(l.decimals, "0")+1); kept > 0 {
		rest = "." + decimals[:kept] + rest
	}
	whole = strings.TrimLeft(whole, "0")
	whole = strings.Repeat("0", max(len(strings.TrimLeft(l.whole, "#"))-len(whole), 0)) + whole
	for at := len(whole) - 3; l.grouped && at > 0; at -= 3 {
		whole = whole[:at] + "," + whole[at:]
	}
	return whole, rest
}

// showNumber fills the placeholders from the right, so that text may stand between them, as in 000-0000.
func showNumber(tokens []nfp.Token, number float64) string {
	l := layoutOf(tokens)
	whole, rest := l.digits(number)
	var text strings.Builder
	places := len(l.whole)
	for i, token := range tokens {
		switch {
		case token.TType == nfp.TokenTypeGeneral:
			text.WriteString(general(number))
		case isDigits(token) || token.TType == nfp.TokenTypeDecimalPoint:
			places = max(places-len(token.TValue), 0)
			take := max(len(whole)-places, 0)
			text.WriteString(whole[:take])
			if whole = whole[take:]; places == 0 {
				text.WriteString(rest)
				rest = ""
			}
		case !scales(tokens, i):
			text.WriteString(literal(token))
		}
	}
	return text.String()
}
