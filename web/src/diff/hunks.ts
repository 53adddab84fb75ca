/** One line of a unified diff. `before` and `after` are its numbers in the old and the new file. */
export interface DiffLine {
  kind: 'context' | 'added' | 'removed'
  text: string
  before?: number
  after?: number
  /** The file ends here, without a line break. */
  unterminated?: boolean
}

export interface Hunk {
  header: string
  lines: DiffLine[]
}

export interface ParsedDiff {
  hunks: Hunk[]
  /** Every line ends in CR LF, so the CR is left out of the lines and has to be stated once. */
  crlf: boolean
}

const headerPattern = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/
const noNewline = '\\ No newline at end of file'

/** Reads the hunks of a unified diff. Nothing is dropped: a line of unknown form is kept as unnumbered context. */
export function parseDiff(diff: string): ParsedDiff {
  const hunks: Hunk[] = []
  let before = 1
  let after = 1
  for (const raw of splitLines(diff)) {
    const header = headerPattern.exec(raw)
    if (header || hunks.length === 0) hunks.push({ header: header ? raw : '', lines: [] })
    const lines = hunks.at(-1)?.lines ?? []
    const last = lines.at(-1)
    const text = raw.slice(1)
    if (header) [before, after] = [Number(header[1]), Number(header[2])]
    else if (raw === noNewline && last) last.unterminated = true
    else if (raw[0] === '+') lines.push({ kind: 'added', text, after: after++ })
    else if (raw[0] === '-') lines.push({ kind: 'removed', text, before: before++ })
    else if (raw[0] === ' ') lines.push({ kind: 'context', text, before: before++, after: after++ })
    else lines.push({ kind: 'context', text: raw })
  }
  return { hunks, crlf: trimUniformReturns(hunks) }
}

/** Splits at LF alone. A final line break ends the last line and starts none. */
export function splitLines(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n')
}

function trimUniformReturns(hunks: Hunk[]): boolean {
  const ended = hunks.flatMap((hunk) => hunk.lines).filter((line) => !line.unterminated)
  if (ended.length === 0 || !ended.every((line) => line.text.endsWith('\r'))) return false
  for (const line of ended) line.text = line.text.slice(0, -1)
  return true
}
