import { describe, expect, it } from 'vitest'
import { parseDiff } from './hunks'
import { pairLines } from './pairs'

function sides(...lines: string[]) {
  const [hunk] = parseDiff(['@@ -1 +1 @@', ...lines].join('\n')).hunks
  return pairLines(hunk?.lines ?? []).map(({ left, right }) => [left?.text, right?.text])
}

describe('pairLines', () => {
  it('puts context on both sides and equal blocks side by side', () => {
    expect(sides(' a', '-b', '-c', '+B', '+C', ' d')).toEqual([
      ['a', 'a'],
      ['b', 'B'],
      ['c', 'C'],
      ['d', 'd'],
    ])
  })

  it('finds the edited line among inserted ones', () => {
    expect(sides('-return sum(a, b)', '+// explain', '+log()', '+return sum(a, b, c)')).toEqual([
      [undefined, '// explain'],
      [undefined, 'log()'],
      ['return sum(a, b)', 'return sum(a, b, c)'],
    ])
  })

  it('keeps every line once and in order, whatever the block', () => {
    const words = ['a b', 'a c', 'x y', '', 'a b c']
    for (let shape = 0; shape < 500; shape++) {
      const make = (count: number, step: number) =>
        Array.from({ length: count }, (_, i) => `${words[(shape + i * step) % words.length]} ${i}`)
      const [removed, added] = [make(shape % 13, 2), make(shape % 17, 3)]
      const pairs = sides(...removed.map((text) => `-${text}`), ...added.map((text) => `+${text}`))
      expect(pairs.flatMap(([left]) => left ?? [])).toEqual(removed)
      expect(pairs.flatMap(([, right]) => right ?? [])).toEqual(added)
    }
  })
})
