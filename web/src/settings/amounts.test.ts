import { expect, test } from 'vitest'
import { amountText, parseAmount } from './amounts'

test.each([
  ['3', 3],
  [' $0.30 ', 0.3],
  ['.5', 0.5],
  ['1,250.5', 1250.5],
  ['１５', 15],
  ['0', 0],
  ['  ', undefined],
  ['0,300', NaN],
  ['2,5', NaN],
  ['-1', NaN],
  ['1e3', NaN],
  ['free', NaN],
])('%j reads as %s', (text, amount) => {
  expect(parseAmount(text)).toBe(amount)
})

test('what a field shows reads back the same', () => {
  for (const amount of [0, 0.0000001, 200_000, undefined]) expect(parseAmount(amountText(amount))).toBe(amount)
})
