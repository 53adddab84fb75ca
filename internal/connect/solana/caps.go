package solana

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

// caps are the most of one asset that may be paid.
type caps struct{ payment, day decimal }

// readCaps returns the user's caps by asset.
func readCaps(values connect.Values) (map[string]caps, error) {
	payment, err := parseDecimal(fieldPerPayment, withoutSOL(values[fieldPerPayment]))
	if err != nil {
		return nil, err
	}
	day, err := parseDecimal(fieldPerDay, withoutSOL(values[fieldPerDay]))
	if err != nil {
		return nil, err
	}
	all := map[string]caps{"SOL": {payment, day}}
	// A comma inside a number leaves a piece that is no entry, so it is refused and never misread.
	spaced := strings.NewReplacer("=", " = ", "/", " / ").Replace(values[fieldTokenCaps])
	for entry := range slices.Chunk(strings.FieldsFunc(spaced, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' }), 5) {
		if len(entry) != 5 || entry[1] != "=" || entry[3] != "/" {
			return nil, msg.New("solana.caps_form", "token_caps must be MINT=PER_PAYMENT/PER_DAY for each token, with spaces between tokens and no commas in numbers")
		}
		mint, badMint := parseAddress("a mint in token_caps", entry[0])
		payment, badPayment := parseDecimal("a cap in token_caps", entry[2])
		day, badDay := parseDecimal("a cap in token_caps", entry[4])
		if err := cmp.Or(badMint, badPayment, badDay); err != nil {
			return nil, err
		} else if _, twice := all[mint.String()]; twice {
			return nil, msg.New("solana.caps_twice", "token_caps names the mint {mint} twice", mint)
		}
		all[mint.String()] = caps{payment, day}
	}
	return all, nil
}

// withoutSOL drops the unit from an amount of SOL.
func withoutSOL(text string) string {
	return strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(text)), "SOL")
}

// tidyCaps checks the caps, and writes them in one form.
func tidyCaps(values connect.Values) error {
	all, err := readCaps(values)
	if err != nil {
		return err
	}
	values[fieldPerPayment], values[fieldPerDay] = all["SOL"].payment.String(), all["SOL"].day.String()
	delete(all, "SOL")
	var entries []string
	for _, mint := range slices.Sorted(maps.Keys(all)) {
		entries = append(entries, fmt.Sprintf("%s=%s/%s", mint, all[mint].payment, all[mint].day))
	}
	values[fieldTokenCaps] = strings.Join(entries, " ")
	return nil
}

// capsOf returns the caps of an order's asset. A token without any cannot be sent.
func capsOf(settings connect.Values, o order) (caps, error) {
	all, err := readCaps(settings)
	if limits, ok := all[o.asset()]; ok || err != nil {
		return limits, err
	}
	entries := strings.TrimSpace(settings[fieldTokenCaps] + " " + o.asset() + "=PER_PAYMENT/PER_DAY")
	refusal := msg.New("solana.no_caps", "this token has no caps, so it cannot be sent")
	return caps{}, fmt.Errorf("%w. Only the user can set them: on the Connections page, or with `ambit connect set solana 'token_caps=%s'`", refusal, entries)
}

// allow returns what is left of the day's cap once a draft is paid on top of spent.
func (c caps) allow(d *draft, spent *big.Int) (*big.Int, error) {
	over := func(refusal error, field string) error {
		if d.mint != nil {
			field = fieldTokenCaps
		}
		return fmt.Errorf("%w. Do not split the payment. Only the user can change %s: on the Connections page, or with `ambit connect set solana`", refusal, field)
	}
	amount, payment, day := bigOf(d.units), c.payment.floor(d.decimals), c.day.floor(d.decimals)
	if amount.Cmp(payment) > 0 {
		return nil, over(msg.New("solana.over_payment_cap", "the amount is over the cap of {cap} per payment", d.show(payment)), fieldPerPayment)
	}
	left := new(big.Int).Sub(day, spent)
	if amount.Cmp(left) > 0 {
		return nil, over(msg.New("solana.over_daily_cap", "the amount is over the cap of {cap} per day, with the {spent} paid or on its way in the last 24 hours", d.show(day), d.show(spent)), fieldPerDay)
	}
	return left.Sub(left, amount), nil
}
