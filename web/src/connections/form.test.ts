import { expect, test } from 'vitest'
import { toDefinition, toForm, wordsOf } from './form'

test.each([
  [['-y', '@scope/server', '/my files']],
  [['--key=••••', '${TOKEN:-none}', '']],
  [['C:\\Tools\\a.js', `it's "quoted"`, '한글 폴더', '#1']],
])('editing a server keeps the arguments %j', (args) => {
  expect(toDefinition(toForm({ command: 'npx', args }))).toMatchObject({ command: 'npx', args })
})

test('a line is read as people type it', () => {
  expect(wordsOf('  node\t"a b.js"  --x=1 ')).toEqual(['node', 'a b.js', '--x=1'])
  expect(wordsOf('node "a')).toBeUndefined()
})

test('only the chosen kind is sent, without blank rows', () => {
  const form = toForm({ command: 'node', env: { A: 'b' } })
  const sent = toDefinition({
    ...form,
    kind: 'url',
    url: ' https://example.com/mcp ',
    headers: [
      ['', ''],
      [' X-Key', 'v '],
    ],
  })
  expect(sent).toMatchObject({ url: 'https://example.com/mcp' })
  expect(sent.headers).toEqual({ 'X-Key': 'v' })
  expect(Object.keys(sent)).not.toContain('command')
})
