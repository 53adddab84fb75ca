import { currentLanguage } from '.'

const number = (value: number, options?: Intl.NumberFormatOptions) => value.toLocaleString(currentLanguage(), options)

export const formatNumber = (value: number) => number(value)

/** Korean counts in ten thousands, and writes smaller numbers out. */
export const formatCompact = (value: number) =>
  currentLanguage() === 'ko' && value < 10_000
    ? number(value)
    : number(value, { notation: 'compact', maximumFractionDigits: 1 })

export const formatMoney = (dollars: number) =>
  number(dollars, {
    style: 'currency',
    currency: 'USD',
    currencyDisplay: 'narrowSymbol',
    maximumFractionDigits: dollars < 0.1 ? 4 : 2,
  })

export function formatBytes(bytes: number) {
  if (bytes < 1024) return `${number(bytes)} B`
  const [size, unit] = bytes < 1 << 20 ? [bytes / 1024, 'KB'] : [bytes / (1 << 20), 'MB']
  return `${number(size, { maximumFractionDigits: 1 })} ${unit}`
}

/** A size in the decimal units of downloads and disks, as `ambit models` gives it. */
export function formatSize(bytes: number) {
  const [size, unit] = bytes >= 1e9 ? [bytes / 1e9, 'GB'] : bytes >= 1e6 ? [bytes / 1e6, 'MB'] : [bytes / 1e3, 'kB']
  return `${number(size, { maximumFractionDigits: size < 10 ? 1 : 0 })} ${unit}`
}

export function formatDuration(milliseconds: number) {
  const part = (value: number, unit: string, maximumFractionDigits = 0) =>
    number(value, { style: 'unit', unit, unitDisplay: 'narrow', maximumFractionDigits })
  if (milliseconds < 10_000) return part(milliseconds / 1000, 'second', 1)
  const seconds = Math.round(milliseconds / 1000)
  if (seconds < 60) return part(seconds, 'second')
  const [count, unit, smaller] =
    seconds < 3600 ? [seconds, 'minute', 'second'] : [Math.round(seconds / 60), 'hour', 'minute']
  const whole = part(Math.floor(count / 60), unit)
  return count % 60 === 0 ? whole : `${whole} ${part(count % 60, smaller)}`
}

export const formatDateTime = (time: string) =>
  new Date(time).toLocaleString(currentLanguage(), { dateStyle: 'medium', timeStyle: 'short' })

/** "5 min. ago" within a week, and the date after that. */
export function formatAgo(time: string, now = Date.now()) {
  const minutes = Math.floor((now - Date.parse(time)) / 60_000)
  const relative = new Intl.RelativeTimeFormat(currentLanguage(), { numeric: 'auto', style: 'narrow' })
  if (minutes < 1) return relative.format(0, 'second')
  if (minutes < 60) return relative.format(-minutes, 'minute')
  if (minutes < 24 * 60) return relative.format(-Math.floor(minutes / 60), 'hour')
  if (minutes < 7 * 24 * 60) return relative.format(-Math.floor(minutes / (24 * 60)), 'day')
  return new Date(time).toLocaleDateString(currentLanguage(), { dateStyle: 'medium' })
}

/** The last part of a path, in either kind of slashes. */
export const baseName = (path: string) => path.split(/[\\/]/).findLast(Boolean) ?? path
