import { expect, test } from 'vitest'
import { growingParser, parseBlocks, safeAddress } from './blocks'

const reply =
  '# Plan\r\n\r\n1. one\n\n2. two\n   - inner\n\nA title\n---\n\n```js\nconst a = 1\n\nconst b = 2\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n> quoted\nlazily\n\nSo:\n$$\na\n- b\n$$\n\n**함수(f)**를 고침\n'

test.each([1, 3, 17])('a reply that arrives %i characters at a time ends as if it came whole', (size) => {
  const parse = growingParser()
  for (let end = size; end < reply.length; end += size) parse(reply.slice(0, end))
  const shown = (blocks: { type: string; raw: string }[]) =>
    blocks.filter(({ type }) => type !== 'space').map(({ type, raw }) => [type, raw.trim()])
  expect(shown(parse(reply))).toEqual(shown(parseBlocks(reply)))
})

test('only absolute web and mail addresses become links', () => {
  const given = [
    'https://example.com/a',
    'mailto:a@example.com',
    ' JavaScript:alert(1)',
    'data:text/html,x',
    '/settings',
    '//example.com',
  ]
  expect(given.flatMap((address) => safeAddress(address) ?? [])).toEqual(given.slice(0, 2))
})

test('a single tilde stays text', () => {
  const [paragraph] = parseBlocks('3~4개, 5~6개, ~~7개~~')
  expect(paragraph).toMatchObject({ tokens: [{ text: '3~4개, 5~6개, ' }, { type: 'del', text: '7개' }] })
})
