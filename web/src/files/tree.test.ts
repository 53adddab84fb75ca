import { expect, test } from 'vitest'
import { flatten, nextStartingWith, onlyRoot, toggled, withPage, type Entry, type FolderPage } from './tree'

const entry = (path: string): Entry => ({
  path,
  name: path.split('/').at(-1) ?? '',
  kind: path.includes('.') ? 'file' : 'folder',
  size: 0,
})
const page = (paths: string[], next?: string): FolderPage => ({ data: { items: paths.map(entry), next_cursor: next } })

test('each open folder shows its entries, or why there are none', () => {
  const pages = new Map([
    ['.', [page(['big', 'broken', 'closed', 'empty', 'slow']), page(['z.txt'])]],
    ['big', [page(['big/a.go'], '1')]],
    ['broken', [{ error: new Error('no') }]],
    ['empty', [page([])]],
    ['slow', [{}]],
  ])
  expect(
    flatten(pages).map((row) => ' '.repeat(row.depth) + (row.kind === 'entry' ? row.entry.name : `(${row.kind})`)),
  ).toEqual([
    'big',
    ' a.go',
    ' (more)',
    'broken',
    ' (error)',
    'closed',
    'empty',
    ' (empty)',
    'slow',
    ' (loading)',
    'z.txt',
  ])
})

test('closing a folder closes what is in it, and not its namesakes', () => {
  const open = ['a', 'a/b', 'ab'].reduce(toggled, onlyRoot)
  expect([...toggled(open, 'a').keys()]).toEqual(['.', 'ab'])
})

test('a page is asked for once, and never of a closed folder', () => {
  const open = withPage(onlyRoot, '.', '1000')
  expect(withPage(open, '.', '1000').get('.')).toEqual(['', '1000'])
  expect(withPage(open, 'closed', '1000')).toBe(open)
})

test('a letter goes to the next name that starts with it', () => {
  const rows = flatten(new Map([['.', [page(['a.go', 'B.go', 'b.md'])]]]))
  expect([0, 1, 2].map((from) => nextStartingWith(rows, from, 'b'))).toEqual([1, 2, 1])
  expect(nextStartingWith(rows, 0, 'x')).toBe(-1)
})
