// The grammars are large: reach this file only through useHighlighter, which loads it when needed.
import type { RootContent } from 'hast'
import { common, createLowlight } from 'lowlight'

export interface Token {
  text: string
  className?: string
}

const lowlight = createLowlight(common)
const maxCharacters = 100_000

/** Splits code into lines of coloured tokens. The language is a name or a file extension; an unknown one gives undefined. */
export function highlight(code: string, language: string): Token[][] | undefined {
  if (code.length > maxCharacters || !lowlight.registered(language)) return undefined
  const lines: Token[][] = [[]]
  const visit = (node: RootContent, className?: string) => {
    if (node.type === 'element') {
      for (const child of node.children) visit(child, (node.properties.className as string[]).join(' '))
    } else if (node.type === 'text') {
      node.value.split('\n').forEach((text, index) => {
        if (index > 0) lines.push([])
        if (text) lines.at(-1)?.push({ text, className })
      })
    }
  }
  for (const node of lowlight.highlight(language, code).children) visit(node)
  return lines
}
