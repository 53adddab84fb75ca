import type { DiffLine } from './hunks'

/** What stands side by side in a split diff. A context line is on both sides. */
export interface LinePair {
  left?: DiffLine
  right?: DiffLine
}

/** How many added lines are tried as the new form of a removed one. It keeps pairing linear. */
const lookAhead = 8
const minSimilarity = 0.5

/** Puts each removed line beside the added line that it became, and the rest beside each other in order. */
export function pairLines(lines: DiffLine[]): LinePair[] {
  const blocks: LinePair[][] = []
  let removed: DiffLine[] = []
  let added: DiffLine[] = []
  for (const line of lines) {
    if (line.kind === 'context') {
      blocks.push(pairBlock(removed, added), [{ left: line, right: line }])
      ;[removed, added] = [[], []]
    } else {
      ;(line.kind === 'added' ? added : removed).push(line)
    }
  }
  return [...blocks, pairBlock(removed, added)].flat()
}

function pairBlock(removed: DiffLine[], added: DiffLine[]): LinePair[] {
  if (removed.length === 0 || added.length === 0 || removed.length === added.length) return zip(removed, added)
  const candidates = added.map(wordsOf)
  const parts: LinePair[][] = []
  let left = 0
  let right = 0
  removed.forEach((line, index) => {
    const words = wordsOf(line)
    const scores = candidates.slice(right, right + lookAhead).map((other) => similarity(words, other))
    const best = Math.max(...scores)
    if (best < minSimilarity) return
    const match = right + scores.indexOf(best)
    parts.push(zip(removed.slice(left, index), added.slice(right, match)), [{ left: line, right: added[match] }])
    ;[left, right] = [index + 1, match + 1]
  })
  return [...parts, zip(removed.slice(left), added.slice(right))].flat()
}

function zip(removed: DiffLine[], added: DiffLine[]): LinePair[] {
  return Array.from({ length: Math.max(removed.length, added.length) }, (_, i) => ({
    left: removed[i],
    right: added[i],
  }))
}

function wordsOf(line: DiffLine): Set<string> {
  return new Set(line.text.match(/[\p{L}\p{N}_]+/gu))
}

function similarity(a: Set<string>, b: Set<string>): number {
  let shared = 0
  for (const word of a) if (b.has(word)) shared++
  return shared === 0 ? 0 : (2 * shared) / (a.size + b.size)
}
