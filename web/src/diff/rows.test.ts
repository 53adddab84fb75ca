import { describe, expect, it, vi } from 'vitest'
import { highlight } from '../ui/highlight'
import { colourLines, chunkStarts } from './colour'
import { parseDiff } from './hunks'
import { cutAtSpans } from './pieces'
import { diffRows } from './rows'

describe('colourLines', () => {
  it('colours only the stretch that is asked for, once', () => {
    const colour = vi.fn(highlight)
    const tokensAt = colourLines(
      Array.from({ length: 5000 }, () => 'return 1'),
      'a/b.go',
      colour,
    )
    expect(tokensAt(4000)?.[0]).toEqual({ text: 'return', className: 'hljs-keyword' })
    tokensAt(4001)
    expect(colour).toHaveBeenCalledOnce()
  })

  it('starts a stretch between declarations', () => {
    const body = Array.from({ length: 50 }, () => '  work()')
    expect(chunkStarts(['func a() {', ...body, '}', '', 'func b() {}'])).toEqual([0, 53])
  })

  it('leaves a line plain rather than alter it', () => {
    expect(colourLines(['a\u202Eb'], 'x.go', () => [[{ text: 'ab' }]])(0)).toBeUndefined()
    expect(colourLines(['x'.repeat(3000)], 'x.go', highlight)(0)).toBeUndefined()
  })
})

describe('cutAtSpans', () => {
  it('keeps colours across a change', () => {
    const tokens = [{ text: 'abc', className: 'k' }, { text: 'def' }]
    expect(cutAtSpans(tokens, [{ start: 2, end: 4 }])).toEqual([
      { changed: false, tokens: [{ text: 'ab', className: 'k' }] },
      { changed: true, tokens: [{ text: 'c', className: 'k' }, { text: 'd' }] },
      { changed: false, tokens: [{ text: 'ef' }] },
    ])
  })
})

describe('diffRows', () => {
  const { hunks } = parseDiff('@@ -1,2 +1,3 @@\n // sum\n-const a = f(1)\n+const a = f(2) // \u202E\r\n+\tnew "line\n')

  it.each([
    ['unified', ['// sum', 'const a = f(1)', 'const a = f(2) // \u202E\r', '\tnew "line']],
    ['split', ['// sum', '// sum', 'const a = f(1)', 'const a = f(2) // \u202E\r', '\tnew "line']],
  ] as const)('draws every character when %s', (layout, wanted) => {
    const drawn = diffRows(hunks, layout, 'a.ts', highlight).flatMap((row) =>
      row.kind === 'hunk'
        ? []
        : row.cells
            .filter((line) => line !== undefined)
            .map((line) => {
              const { tokens = [{ text: line.text }], spans = [] } = row.look(line)
              return cutAtSpans(tokens, spans)
                .flatMap((piece) => piece.tokens.map((token) => token.text))
                .join('')
            }),
    )
    expect(drawn).toEqual(wanted)
  })
})
