import { expect, test } from 'vitest'
import { inAddress, inCodeSpan, inText, type Reference } from './references'

const short = (found?: Reference) =>
  found && `${found.name}${found.lines ? ` ${found.lines.first}-${found.lines.last}` : ''}`

test('plain text names a file only with a line', () => {
  const text = 'At 10:30 see (src/a.ts:12), Makefile:3-5 and 문서/회의록.md:7에서, C:\\x\\b.go:4:9: but not c.ts.'
  const pieces = inText(text)
  expect(pieces.map((piece) => piece.text).join('')).toBe(text)
  expect(pieces.flatMap(({ reference }) => short(reference) ?? [])).toEqual([
    'src/a.ts 12-12',
    'Makefile 3-5',
    '문서/회의록.md 7-7',
    'C:\\x\\b.go 4-4',
  ])
})

test.each([
  ['app/[id]/my page.tsx:3', 'app/[id]/my page.tsx 3-3'],
  ['README.md', 'README.md'],
  ['total', undefined],
  ['a.b = 1', undefined],
  ['https://example.com:80', undefined],
])('the code span %s names %s', (text, named) => expect(short(inCodeSpan(text))).toBe(named))

test.each([
  ['docs/a%20b.md#usage', 'docs/a b.md'],
  ['./a.ts#L3-L9', './a.ts 3-9'],
  ['a.ts:3', 'a.ts 3-3'],
  ['100%.png?v=2', '100%.png'],
  ['sandbox:/tmp/a.png', '/tmp/a.png'],
  ['file:///tmp/a.png', '/tmp/a.png'],
  ['file://host/a.png', undefined],
  ['//example.com/a.png', undefined],
  ['https://example.com/a.png', undefined],
  ['data:image/png;base64,AA', undefined],
  ['#top', undefined],
])('the address %s names %s', (address, named) => expect(short(inAddress(address))).toBe(named))
