import { Marked, type Token } from 'marked'
import cjkFriendly from 'marked-cjk-friendly'
import { maths } from './maths'

// Without the extension, emphasis that ends in punctuation fails before a Korean particle: **함수(f)**를.
const marked = new Marked({ gfm: true, breaks: true }, cjkFriendly(), maths)
// A single tilde marks a range or a rough figure, as in 3~4개 or ~5 ms. Only two of them strike text out.
marked.use({ tokenizer: { del: (text) => (text.startsWith('~~') ? false : undefined) } })

export function parseBlocks(text: string): Token[] {
  try {
    return marked.lexer(text)
  } catch {
    // Nesting too deep for the parser.
    return [{ type: 'text', raw: text, text }]
  }
}

/** Parses a text that keeps growing, without parsing again the blocks that can no longer change. */
export function growingParser() {
  let settled: Token[] = []
  let settledText = ''
  return (growing: string): Token[] => {
    const text = growing.replaceAll('\r\n', '\n')
    if (!text.startsWith(settledText)) [settled, settledText] = [[], '']
    const blocks = [...settled, ...parseBlocks(text.slice(settledText.length))]
    // A list, a blank line and a half-written marker may still become one list.
    const open = blocks.slice(Math.max(settled.length, blocks.length - 3))
    const openText = open.map((block) => block.raw).join('')
    if (text.endsWith(openText))
      [settled, settledText] = [
        blocks.slice(0, blocks.length - open.length),
        text.slice(0, text.length - openText.length),
      ]
    return blocks
  }
}

/** The address of a link that is safe to offer: web or mail, and absolute. */
export function safeAddress(address: string) {
  if (!URL.canParse(address)) return undefined
  const { href, protocol } = new URL(address)
  return ['http:', 'https:', 'mailto:'].includes(protocol) ? href : undefined
}
