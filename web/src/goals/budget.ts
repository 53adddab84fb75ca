import { formatCompact, formatDuration, formatMoney, formatNumber } from '../i18n/format'
import { parseAmount } from '../settings/amounts'
import { t } from './fieldStrings'

export const units = ['tokens', 'cost', 'seconds', 'steps'] as const
export type Unit = (typeof units)[number]
/** A budget, in which an absent part has no limit, or what is spent of one. */
export type Amounts = Partial<Record<Unit, number>>
/** A budget as it is typed: time is in minutes. */
export type TypedBudget = Partial<Record<Unit, string>>

export const formatAmount = (unit: Unit, amount: number) =>
  ({
    tokens: formatCompact,
    cost: formatMoney,
    seconds: (seconds: number) => formatDuration(seconds * 1000),
    steps: formatNumber,
  })[unit](amount)

/** Such as "200K tokens · $1.50 · 30m". */
export const describeAmounts = (amounts: Amounts) =>
  units
    .flatMap((unit) => (amounts[unit] ? t(`amount_${unit}`, { amount: formatAmount(unit, amounts[unit]) }) : []))
    .join(' · ')

const scale = (unit: Unit) => (unit === 'seconds' ? 60 : 1)

/** It is undefined if blank, and NaN for anything that is not a limit: to the server, zero would mean none. */
export function parseLimit(unit: Unit, text = '') {
  const typed = parseAmount(text)
  if (typed === undefined) return undefined
  const limit = unit === 'seconds' ? Math.round(typed * scale(unit)) : typed
  return limit > 0 && (unit === 'cost' || Number.isInteger(limit)) ? limit : NaN
}

export const parseBudget = (typed: TypedBudget): Amounts =>
  Object.fromEntries(units.map((unit) => [unit, parseLimit(unit, typed[unit])]))

export const typeBudget = (budget: Amounts = {}): TypedBudget =>
  Object.fromEntries(
    units.map((unit) => [
      unit,
      budget[unit] ? (budget[unit] / scale(unit)).toLocaleString('en', { maximumFractionDigits: 8 }) : '',
    ]),
  )
