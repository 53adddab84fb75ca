import type { CSSProperties } from 'react'
import type { Hunk } from './hunks'

/** The style that makes the columns of line numbers as wide as the largest needs. */
export function gutterFor(largest: number) {
  return { '--digits': Math.max(2, String(largest).length) } as CSSProperties
}

export function lastLineOf(hunks: Hunk[]) {
  return hunks.at(-1)?.lines.reduce((most, line) => Math.max(most, line.before ?? 0, line.after ?? 0), 0) ?? 0
}
