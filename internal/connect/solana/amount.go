package solana

import (
	"math/big"
	"strings"

	"ambit/internal/msg"
)

const (
	solDecimals = 9
	// maxDigits is more than any amount needs: a mint may have 255 decimals.
	maxDigits = 300
)

// decimal is a number that is not negative, as the digits before and after its point, without spare zeros.
type decimal struct{ whole, fraction string }

func parseDecimal(field, text string) (decimal, error) {
	whole, fraction, _ := strings.Cut(strings.TrimSpace(text), ".")
	if digits := whole + fraction; digits == "" || len(digits) > maxDigits || strings.Trim(digits, "0123456789") != "" {
		return decimal{}, msg.New("solana.not_decimal", "{field} must be a plain decimal number such as 0.25 or 1500, without a sign, comma, exponent or unit", field)
	}
	return decimal{strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")}, nil
}

func (d decimal) String() string {
	text := strings.TrimSuffix(d.whole+"."+d.fraction, ".")
	if d.whole == "" {
		return "0" + text
	}
	return text
}

// floor returns the number in an asset's smallest units, rounded down.
func (d decimal) floor(decimals uint8) *big.Int {
	units, _ := new(big.Int).SetString("0"+d.whole+(d.fraction + strings.Repeat("0", int(decimals)))[:decimals], 10) // they are digits
	return units
}

// units returns an amount to pay, exactly.
func (d decimal) units(decimals uint8) (uint64, error) {
	switch units := d.floor(decimals); {
	case len(d.fraction) > int(decimals):
		return 0, msg.New("solana.too_precise", "the amount has {count} decimal places, and at most {decimals} can be sent. It is never rounded", len(d.fraction), decimals)
	case units.Sign() == 0:
		return 0, msg.New("solana.zero", "the amount must be more than 0")
	case !units.IsUint64():
		return 0, msg.New("solana.too_much", "the amount is more than can exist")
	default:
		return units.Uint64(), nil
	}
}

// formatBig writes units as a decimal number.
func formatBig(units *big.Int, decimals uint8) string {
	digits, negative := strings.CutPrefix(units.String(), "-")
	digits = strings.Repeat("0", int(decimals)) + digits
	point := len(digits) - int(decimals)
	text := decimal{strings.TrimLeft(digits[:point], "0"), strings.TrimRight(digits[point:], "0")}.String()
	if negative {
		return "-" + text
	}
	return text
}

func bigOf(units uint64) *big.Int { return new(big.Int).SetUint64(units) }

func sol(lamports uint64) string { return formatBig(bigOf(lamports), solDecimals) + " SOL" }

// symbol names the few mints that are beyond doubt. The name that a mint gives itself proves nothing.
func symbol(network, mint string) string {
	switch {
	case mint == "So11111111111111111111111111111111111111112":
		return "wrapped SOL"
	case network == mainnet && mint == "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v",
		network == devnet && mint == "4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU":
		return "USDC"
	}
	return "tokens"
}
