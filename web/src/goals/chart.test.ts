import { expect, test } from 'vitest'
import { plot } from './chart'

const sample = (seconds: number, tokens: number, limit?: number) => ({
  time: '2030-01-01T00:00:00Z',
  spent: { seconds, tokens, cost: 0, steps: 0 },
  budget: { tokens: limit },
})

test('the budget steps up where it was topped up', () => {
  const { top, spent, budget } = plot([sample(0, 0, 50), sample(5, 50, 100), sample(10, 75, 100)], 'tokens')
  expect(top).toBe(100)
  expect(spent).toBe('M0.0,100.0 50.0,50.0 100.0,25.0')
  expect(budget).toBe('M0.0,50.0 50.0,50.0 50.0,0.0 100.0,0.0 100.0,0.0 100.0,0.0')
})

test('an overrun stays inside the chart', () => {
  expect(plot([sample(0, 0, 50), sample(1, 200, 50)], 'tokens').spent).toBe('M0.0,100.0 100.0,0.0')
})

test('nothing spent, with no limit, is a flat line', () => {
  expect(plot([sample(0, 0), sample(0, 0)], 'tokens')).toMatchObject({
    spent: 'M0.0,100.0 100.0,100.0',
    budget: undefined,
  })
})
