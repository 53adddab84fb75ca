import { expect, test } from 'vitest'
import { describeAmounts, parseBudget, parseLimit, typeBudget } from './budget'

test.each([
  ['tokens', ' 200,000 ', 200_000],
  ['tokens', '', undefined],
  ['tokens', '1.5', NaN],
  ['tokens', '0', NaN],
  ['cost', '$0.25', 0.25],
  ['cost', '-1', NaN],
  ['seconds', '1.5', 90],
  ['seconds', '0.001', NaN],
  ['seconds', 'an hour', NaN],
] as const)('a limit in %s typed as %j is %d', (unit, text, limit) => {
  expect(parseLimit(unit, text)).toBe(limit)
})

test('a budget comes back from its fields unchanged', () => {
  const budget = { tokens: 1_234_567, cost: 0.0125, seconds: 100, steps: 7 }
  expect(parseBudget(typeBudget(budget))).toEqual(budget)
})

test('amounts are said in their units, without those that are absent', () => {
  expect(describeAmounts({ tokens: 200_000, cost: 0, seconds: 5400 })).toBe('200K tokens · 1h 30m')
})
