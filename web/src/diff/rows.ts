import type { Token } from '../ui/highlight'
import { colourLines, type Highlight } from './colour'
import type { DiffLine, Hunk } from './hunks'
import { pairLines, type LinePair } from './pairs'
import { changedWords, type Span } from './words'

export type Layout = 'unified' | 'split'

/** How a line is drawn. */
export interface LineStyle {
  tokens?: Token[]
  spans?: Span[]
}

/** A row of lines has one cell when unified, and two when split, of which one may be empty. */
export type DiffRow =
  | { kind: 'hunk'; header: string }
  | { kind: 'lines'; cells: (DiffLine | undefined)[]; look: (line: DiffLine) => LineStyle }

export function diffRows(hunks: Hunk[], layout: Layout, path: string, colour?: Highlight): DiffRow[] {
  return hunks.flatMap((hunk): DiffRow[] => {
    const pairs = pairLines(hunk.lines)
    const look = lazyStyles(hunk.lines, pairs, path, colour)
    const rows = layout === 'split' ? pairs.map(({ left, right }) => [left, right]) : hunk.lines.map((line) => [line])
    return [{ kind: 'hunk', header: hunk.header }, ...rows.map((cells): DiffRow => ({ kind: 'lines', cells, look }))]
  })
}

/** Colours and compares a line only when it is drawn. Each side is coloured as the text that it is in its own file. */
function lazyStyles(lines: DiffLine[], pairs: LinePair[], path: string, colour?: Highlight) {
  const sideWithout = (kind: DiffLine['kind']) => {
    const side = lines.filter((line) => line.kind !== kind)
    const tokensAt = colourLines(
      side.map((line) => line.text),
      path,
      colour,
    )
    const indexes = new Map(side.map((line, index) => [line, index]))
    return (line: DiffLine) => tokensAt(indexes.get(line) ?? -1)
  }
  const prepare = () => ({
    before: sideWithout('added'),
    after: sideWithout('removed'),
    pairOf: new Map(
      pairs.flatMap((pair) => [
        [pair.left, pair],
        [pair.right, pair],
      ]),
    ),
  })
  let prepared: ReturnType<typeof prepare> | undefined
  return (line: DiffLine): LineStyle => {
    const { before, after, pairOf } = (prepared ??= prepare())
    const tokens = (line.kind === 'removed' ? before : after)(line)
    const { left, right } = pairOf.get(line) ?? {}
    if (line.kind === 'context' || !left || !right) return { tokens }
    return { tokens, spans: changedWords(left.text, right.text)[line.kind] }
  }
}
