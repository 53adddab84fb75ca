import { afterEach, expect, test } from 'vitest'
import { i18n } from '.'
import { formatCompact } from './format'

afterEach(() => i18n.changeLanguage('en'))

test('a count is shortened as each language does it', async () => {
  expect([3300, 200_000].map(formatCompact)).toEqual(['3.3K', '200K'])
  await i18n.changeLanguage('ko')
  expect([3300, 200_000].map(formatCompact)).toEqual(['3,300', '20만'])
})
