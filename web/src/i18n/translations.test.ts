import { describe, expect, test } from 'vitest'
import { i18n } from '.'

const files = import.meta.glob(['../**/strings.ts', '../**/*Strings.ts', './errors.ts'], { eager: true })
const english = i18n.getDataByLanguage('en') ?? {}
const korean = i18n.getDataByLanguage('ko') ?? {}
const values = (text: string) => [...new Set(Array.from(text.matchAll(/{{(\w+)/g), (match) => match[1]))].sort()
const prose = (text: string) => /[a-z]{2,} [a-z]{2,}/.test(text.replaceAll(/{{.*?}}/g, ''))

test('each locale file has an area of its own', () => {
  expect(Object.keys(english).length).toBeGreaterThanOrEqual(Object.keys(files).length)
})

describe.each(Object.entries(english))('%s', (area, strings) => {
  const wanted = Object.entries(strings).filter(([key]) => !key.endsWith('_one'))

  test('has every string in Korean, with the same values', () => {
    expect(Object.keys(korean[area] ?? {}).sort()).toEqual(wanted.map(([key]) => key).sort())
    for (const [key, text] of wanted) {
      const translation = korean[area]?.[key] ?? ''
      expect(translation, key).not.toBe('')
      expect(values(translation), key).toEqual(values(text))
      if (prose(text)) expect(translation, key).toMatch(/\p{Script=Hangul}/u)
    }
  })

  test('has both English plural forms', () => {
    const stems = (suffix: string) =>
      Object.keys(strings).flatMap((key) => (key.endsWith(suffix) ? key.slice(0, -suffix.length) : []))
    expect(stems('_one').sort()).toEqual(stems('_other').sort())
  })
})
