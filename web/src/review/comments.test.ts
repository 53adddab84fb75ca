import { expect, test } from 'vitest'
import { asMessage, placeOf } from './comments'

test('comments become one message, in order, each with its line', () => {
  expect(
    asMessage([
      { path: 'b.go', line: { kind: 'added', text: '', after: 10 }, text: 'No blank here.\n' },
      { path: 'b.go', line: { kind: 'removed', text: '\tlog(err)', before: 9 }, text: 'Keep this.' },
      { path: 'a.go', line: { kind: 'context', text: 'x'.repeat(300), before: 1, after: 2 }, text: '너무 깁니다' },
    ]),
  ).toBe(
    `My comments on your changes:\n\na.go:2\n> ${'x'.repeat(200)}…\n너무 깁니다\n\n` +
      'b.go:9 (a line that you removed)\n> log(err)\nKeep this.\n\nb.go:10\nNo blank here.',
  )
})

test('a removed and an added line of one number are different places', () => {
  expect(placeOf('a', { kind: 'removed', text: '', before: 3 })).not.toBe(
    placeOf('a', { kind: 'added', text: '', after: 3 }),
  )
})
