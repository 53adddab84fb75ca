import { describe, expect, it } from 'vitest'
import { parseDiff } from './hunks'

const linesOf = (diff: string) => parseDiff(diff).hunks.flatMap((hunk) => hunk.lines)

describe('parseDiff', () => {
  it('numbers both sides from each header', () => {
    expect(linesOf('@@ -1,2 +1,2 @@\n a\n-b\n+B\n@@ -9 +9,2 @@\n z\n+end\n')).toEqual([
      { kind: 'context', text: 'a', before: 1, after: 1 },
      { kind: 'removed', text: 'b', before: 2 },
      { kind: 'added', text: 'B', after: 2 },
      { kind: 'context', text: 'z', before: 9, after: 9 },
      { kind: 'added', text: 'end', after: 10 },
    ])
  })

  it('has no hunks for no text', () => {
    expect(parseDiff('').hunks).toEqual([])
  })

  it('keeps content that looks like the format itself', () => {
    const diff = '@@ -1 +1,3 @@\n--- a/x\n+++ b/x\n+@@ -1 +1 @@\n+\\ No newline at end of file\n'
    expect(linesOf(diff).map((line) => line.text)).toEqual([
      '-- a/x',
      '++ b/x',
      '@@ -1 +1 @@',
      '\\ No newline at end of file',
    ])
  })

  it('keeps lines of unknown form', () => {
    expect(linesOf('stray\n@@ -1 +1 @@\n?odd\n').map((line) => line.text)).toEqual(['stray', '?odd'])
  })

  it('marks the side that ends without a line break', () => {
    const [removed, added] = linesOf('@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n')
    expect([removed?.unterminated, added?.unterminated]).toEqual([true, undefined])
  })

  it('states CR LF once where every line has it', () => {
    const diff = '@@ -1 +1 @@\n-a\r\n+b\r\n'
    expect(parseDiff(diff).crlf).toBe(true)
    expect(linesOf(diff).map((line) => line.text)).toEqual(['a', 'b'])
  })

  it('keeps each CR where line ends change', () => {
    const diff = '@@ -1 +1 @@\n-a\r\n+a\n'
    expect(parseDiff(diff).crlf).toBe(false)
    expect(linesOf(diff).map((line) => line.text)).toEqual(['a\r', 'a'])
  })
})
