import type { Token } from '../ui/highlight'
import type { Span } from './words'

/** A run of a line that is all changed or all unchanged. */
export interface Piece {
  changed: boolean
  tokens: Token[]
}

/** Cuts a line's tokens where its changed spans begin and end. The spans are in order and do not overlap. */
export function cutAtSpans(tokens: Token[], spans: Span[]): Piece[] {
  const edges = spans.flatMap(({ start, end }) => [start, end])
  const pieces: Piece[] = []
  let position = 0
  let passed = 0
  for (const token of tokens) {
    for (let rest = token.text; rest !== '';) {
      while ((edges[passed] ?? Infinity) <= position) passed++
      const text = rest.slice(0, (edges[passed] ?? Infinity) - position)
      const changed = passed % 2 === 1
      const last = pieces.at(-1)
      if (last?.changed === changed) last.tokens.push({ ...token, text })
      else pieces.push({ changed, tokens: [{ ...token, text }] })
      position += text.length
      rest = rest.slice(text.length)
    }
  }
  return pieces
}
