import { defineStrings } from '.'

/**
 * Translates the sentences that the server gives in English without a code. Each key is the server's wording, with
 * `{{name}}` where it varies. A sentence that matches none is returned as it came, so nothing is ever lost.
 */
export function definePhrases(area: string, korean: Record<string, string>) {
  const wordings = Object.keys(korean)
  const t = defineStrings(area, Object.fromEntries(wordings.map((wording) => [wording, wording])), korean)
  const patterns = wordings.map((wording) => ({ wording, pattern: patternOf(wording) }))
  return (sentence: string): string => {
    for (const { wording, pattern } of patterns) {
      const match = pattern.exec(sentence)
      if (match) return t(wording, { ...match.groups })
    }
    return sentence
  }
}

/** Matches the sentences of a wording, with a named group for each `{{name}}`. */
export function patternOf(wording: string) {
  const source = wording
    .split(/{{(\w+)}}/)
    .map((piece, index) => (index % 2 ? `(?<${piece}>.+)` : piece.replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&')))
  return new RegExp(`^${source.join('')}$`, 's')
}
