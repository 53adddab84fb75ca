import { describe, expect, it } from 'vitest'
import { changedWords } from './words'

function marked(before: string, after: string) {
  const { removed, added } = changedWords(before, after)
  return [
    removed.map(({ start, end }) => before.slice(start, end)),
    added.map(({ start, end }) => after.slice(start, end)),
  ]
}

describe('changedWords', () => {
  it.each([
    ['whole words', 'const total = price * 2', 'const total = cost * 3', ['price', '2'], ['cost', '3']],
    ['neighbours as one', 'say the old text here now', 'say the new words here now', ['old text'], ['new words']],
    ['Korean words', '파일을 모두 저장합니다', '파일을 모두 삭제합니다', ['저장합니다'], ['삭제합니다']],
    ['a change of indent', '  x()', '\tx()', ['  '], ['\t']],
    ['a line end', 'x()\r', 'x()', ['\r'], []],
    ['whole emoji', 'mood = "😀"', 'mood = "😁"', ['😀'], ['😁']],
    ['nothing in unrelated lines', 'import os', 'return compute(total)', [], []],
  ])('marks %s', (_, before, after, removed, added) => {
    expect(marked(before, after)).toEqual([removed, added])
  })

  it('gives up on lines with very many differences', () => {
    expect(marked('a,'.repeat(5000), 'b,'.repeat(5000))).toEqual([[], []])
  })
})
