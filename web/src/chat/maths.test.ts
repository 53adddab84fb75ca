import type { Token } from 'marked'
import { expect, test } from 'vitest'
import { parseBlocks } from './blocks'
import type { MathToken } from './maths'

const formulas = (tokens: Token[]): string[] =>
  tokens.flatMap((token) => {
    if (token.type !== 'math')
      return formulas(('tokens' in token && token.tokens) || ('items' in token && token.items) || [])
    const { text, display } = token as MathToken
    return display ? `[${text}]` : text
  })

test.each([
  ['$a_1$ and $b_2$, or $2^n$개', ['a_1', 'b_2', '2^n']],
  ['It costs $5, so $x*y*z$ is \\(\\frac{1}{2}\\).', ['x*y*z', '\\frac{1}{2}']],
  ['So:\n$$\na\n- b \\\\\n$$\nand \\[ c \\] or $$d$$.', ['[a\n- b \\\\]', '[c]', '[d]']],
  ['\\[\na\n=\nb\n\\]', ['[a\n=\nb]']],
  ['1. First\n   $$\n   x\n   $$', ['[x]']],
])('%j holds formulas', (text, found) => expect(formulas(parseBlocks(text))).toEqual(found))

test.each([
  '$5 and $10',
  '$5-$10, $5/$6 or ($5)',
  '5$ or 10$, US$5 or CA$ 7',
  '$5 for `$x`',
  '**$5** or **$10**',
  '$HOME/$USER, $PATH:$HOME, ${a}_${b} and $(a)$(b)',
  '\\$x\\$ and \\[1\\]',
  'rated $$ or $$$',
  '`$x$`',
  '$$\nx^2',
  '$$\nx\n\nA paragraph.\n\n$$',
])('%j stays text', (text) => expect(formulas(parseBlocks(text))).toEqual([]))
