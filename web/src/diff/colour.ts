import type { highlight, Token } from '../ui/highlight'

export type Highlight = typeof highlight

/** Lines are coloured a stretch at a time, when first drawn, so that no frame pays for a whole file. */
const usualChunk = 40
const maxChunk = 100
const longestLine = 2000

/** The name by which the highlighter knows a file's language. */
export function languageOf(path: string) {
  const name = path.slice(path.lastIndexOf('/') + 1).toLowerCase()
  return name.slice(name.lastIndexOf('.') + 1)
}

/** Where each stretch starts: if possible at an unindented line after a blank one, which is seldom inside a string or comment. */
export function chunkStarts(lines: string[]) {
  const starts = [0]
  let start = 0
  lines.forEach((line, index) => {
    const length = index - start
    const seam = length >= usualChunk && lines[index - 1]?.trim() === '' && /^\S/.test(line)
    if (seam || length >= maxChunk) starts.push((start = index))
  })
  return starts
}

/** Returns a function that gives a line's tokens, or undefined for a line that stays plain. */
export function colourLines(lines: string[], path: string, colour: Highlight | undefined) {
  const starts = colour ? chunkStarts(lines) : []
  const stretches = new Map<number, Token[][] | undefined>()
  return (index: number): Token[] | undefined => {
    const at = starts.findLastIndex((start) => start <= index)
    const start = starts[at]
    if (!colour || start === undefined) return undefined
    if (!stretches.has(at)) {
      const stretch = lines.slice(start, starts[at + 1]).map((line) => (line.length > longestLine ? '' : line))
      stretches.set(at, colour(stretch.join('\n'), languageOf(path)))
    }
    const tokens = stretches.get(at)?.[index - start]
    // Tokens are drawn in the line's place, so they are used only if they spell it.
    return tokens?.map((token) => token.text).join('') === lines[index] ? tokens : undefined
  }
}
