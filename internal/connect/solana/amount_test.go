package solana

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestAmountsAgreeWithExactFractions(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		units, decimals := max(1, random.Uint64()>>random.IntN(64)), uint8(random.IntN(1<<random.IntN(9)))
		exact := new(big.Rat).SetFrac(bigOf(units), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(decimals)), nil))
		text := formatBig(bigOf(units), decimals)
		if read, ok := new(big.Rat).SetString(text); !ok || read.Cmp(exact) != 0 {
			t.Fatalf("%d with %d decimals is written as %s", units, decimals, text)
		}
		padded := exact.FloatString(int(decimals) + 2)
		for written, fits := range map[string]bool{text: true, "0" + padded: true, padded + "1": false} {
			amount, err := parseDecimal("amount", written)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := amount.units(decimals); fits != (err == nil) || fits && got != units {
				t.Fatalf("%s with %d decimals is read as %d, %v", written, decimals, got, err)
			}
		}
	}
}
