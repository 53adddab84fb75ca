import { expect, test } from 'vitest'
import { parseTable } from './table'

const rows = [
  ['name', 'price'],
  ['two\nlines', '1,5'],
  ['커피', '2,25'],
]

test.each([
  ['a.csv', 'name,price\n"two\nlines","1,5"\n커피,"2,25"'],
  ['a.csv', '\ufeffname;price\r\n"two\r\nlines";1,5\r\n\r\n커피;2,25\r\n'],
  ['a.csv', 'sep=|\nname|price\n"two\nlines"|1,5\n커피|2,25\n'],
  ['a.TSV', 'name\tprice\n"two\nlines"\t1,5\n커피\t2,25\n'],
])('%s holding %j is one table', (path, text) => expect(parseTable(path, text)).toEqual({ rows, malformed: false }))

test('a title above the header does not hide the delimiter', () => {
  expect(parseTable('a.csv', 'Sales, by month\n\nmonth;sum\n1;2\n').rows.at(-1)).toEqual(['1', '2'])
})

test('a quote that is never closed is a fault, unless the file was cut there', () => {
  const text = 'a,b\n1,2\n3,"half\n'
  expect(parseTable('a.csv', text).malformed).toBe(true)
  expect(parseTable('a.csv', text, true)).toMatchObject({ rows: { length: 2 }, malformed: false })
})
