import type { Schemas } from '../api/types'
import type { Unit } from './budget'

/**
 * Lays spending out in a square of 100, as SVG paths. Across is the time at work, so that a night's pause takes no
 * room; for time itself it is the clock. Up is from nothing to `top`.
 */
export function plot(samples: Schemas['GoalSample'][], unit: Unit) {
  const places = samples.map(({ time, spent }) => (unit === 'seconds' ? Date.parse(time) : spent.seconds))
  const start = Math.min(...places)
  const span = Math.max(...places) - start
  const top = Math.max(0, ...samples.flatMap(({ spent, budget }) => [spent[unit], budget[unit] ?? 0]))
  const x = (index: number) => (span > 0 ? ((places[index] ?? start) - start) / span : Math.min(index, 1)) * 100
  const y = (amount: number) => 100 - (top > 0 ? amount / top : 0) * 100
  const point = (index: number, amount: number) => `${x(index).toFixed(1)},${y(amount).toFixed(1)}`
  const spent = `M${samples.map((sample, index) => point(index, sample.spent[unit])).join(' ')}`
  // A budget holds until the next sample, and steps up at a top-up.
  const steps = samples.flatMap(({ budget }, index) => {
    const limit = budget[unit]
    return limit ? [point(index, limit), point(Math.min(index + 1, samples.length - 1), limit)] : []
  })
  return { top, span, spent, area: `${spent} V100 H0 Z`, budget: steps.length > 0 ? `M${steps.join(' ')}` : undefined }
}
