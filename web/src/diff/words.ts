import { diffArrays } from 'diff'

/** From `start` up to, but not including, `end`, in UTF-16 units. */
export interface Span {
  start: number
  end: number
}

export interface WordChanges {
  removed: Span[]
  added: Span[]
}

const tokenPattern = /[\p{L}\p{M}\p{N}_]+|\s+|./gsu
const maxEdits = 80
const minShared = 0.3

/** Finds the words in which two lines differ. Lines with little in common get none: marking all of a line says nothing. */
export function changedWords(before: string, after: string): WordChanges {
  const none: WordChanges = { removed: [], added: [] }
  const parts = diffArrays(before.match(tokenPattern) ?? [], after.match(tokenPattern) ?? [], {
    maxEditLength: maxEdits,
  })
  if (!parts) return none
  const changes: WordChanges = { removed: [], added: [] }
  let left = 0
  let right = 0
  let shared = 0
  for (const part of parts) {
    const text = part.value.join('')
    if (part.removed) extend(changes.removed, before, { start: left, end: left + text.length })
    else if (part.added) extend(changes.added, after, { start: right, end: right + text.length })
    else shared += text.trim().length
    if (!part.added) left += text.length
    if (!part.removed) right += text.length
  }
  return shared >= minShared * Math.min(before.trim().length, after.trim().length) ? changes : none
}

/** Changes with only a space between them read better as one. */
function extend(spans: Span[], line: string, span: Span) {
  const last = spans.at(-1)
  if (last && line.slice(last.end, span.start).trim() === '') last.end = span.end
  else spans.push(span)
}
