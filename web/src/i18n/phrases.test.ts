import { afterEach, expect, test } from 'vitest'
import { i18n } from '.'
import { definePhrases } from './phrases'

const phrase = definePhrases('examples', { binary: '바이너리', '{{path}} (over {{size}})': '{{path}} ({{size}} 초과)' })

afterEach(() => i18n.changeLanguage('en'))

test.each([
  ['binary', '바이너리'],
  ['a (1).bin (over 20 MB)', 'a (1).bin (20 MB 초과)'],
  ['$t(binary) $& {{size}} (over 1 MB)', '$t(binary) $& {{size}} (1 MB 초과)'],
  ['binary, and something new', 'binary, and something new'],
])('gives %j unchanged in English, and in Korean as far as it is known', async (english, korean) => {
  expect(phrase(english)).toBe(english)
  await i18n.changeLanguage('ko')
  expect(phrase(english)).toBe(korean)
})
