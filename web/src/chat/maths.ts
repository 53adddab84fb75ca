// Finds formulas in Markdown. A dollar sign more often marks a price or a variable, so the rules for it are strict.
import type { MarkedExtension } from 'marked'

export interface MathToken {
  type: 'math'
  raw: string
  text: string
  display: boolean
}

/** A block has no blank line, so one that is never closed cannot take in the paragraphs after it. */
const block = /^ {0,3}(?:\$\$((?:[^$\n]|\\\$|\n(?!\n)){1,5000}?)\$\$|\\\[(\s(?:[^\n]|\n(?!\n)){1,5000}?)\\\]) *(?:\n|$)/
const blockStart = /\n {0,3}(?:\$\$|\\\[) *\n/

const displayed = /^(?:\$\$([^$`]{1,5000})\$\$(?![A-Za-z\d$])|\\\[(\s[^`]{1,5000}?\s)\\\])/
/** As in Pandoc, no space just inside the signs and no digit after them. Nor may a shell's variable start there. */
const inline = /^(?:\$(?![\s$])((?:[^$`\n\\]|\\.){1,1000})(?<![\s/:,])\$(?![\w${(])|\\\(([^`]{1,1000}?)\\\))/

function token(found: RegExpExecArray | null, display: boolean): MathToken | undefined {
  return found ? { type: 'math', raw: found[0], text: (found[1] ?? found[2] ?? '').trim(), display } : undefined
}

const indexOf = (text: string, pattern: RegExp) => pattern.exec(text)?.index

export const maths: MarkedExtension = {
  extensions: [
    {
      name: 'math',
      level: 'block',
      start(text) {
        const paragraph = text.slice(0, indexOf(text, /\n\n/))
        const at = indexOf(paragraph, blockStart)
        return at !== undefined && block.test(paragraph.slice(at + 1)) ? at + 1 : undefined
      },
      tokenizer: (text) => token(block.exec(text), true),
    },
    {
      name: 'math',
      level: 'inline',
      start: (text) => indexOf(text, /(?<![\w$])\$|\\[([]/),
      tokenizer(text, before) {
        if (text.startsWith('$') && /[A-Za-z\d$]/.test(before.at(-1)?.raw.at(-1) ?? '')) return undefined
        return token(displayed.exec(text), true) ?? token(inline.exec(text), false)
      },
    },
  ],
}
