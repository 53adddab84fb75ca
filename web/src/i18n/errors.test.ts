import { afterEach, expect, test } from 'vitest'
import { i18n } from '.'
import document from '../../openapi.json'
import { ApiError, type ErrorCode } from '../api/error'
import { errorText } from './errors'

afterEach(() => i18n.changeLanguage('en'))

test.each(document.components.schemas.Error.properties.code.enum)('%s has a Korean text', async (code) => {
  await i18n.changeLanguage('ko')
  expect(errorText(new ApiError(code as ErrorCode, 'in English'))).toMatch(/\p{Script=Hangul}/u)
})

test.each([
  [new ApiError('too_large', 'too big', 413, { name: 'a.png', limit_mb: 5 }), 'a.png: That is over the limit of 5 MB.'],
  [new ApiError('invalid_rule', 'it names no command'), 'That rule cannot be used. It names no command'],
  [new ApiError('unreadable_file', 'a.txt is a pipe'), 'That file cannot be read. a.txt is a pipe'],
  [new ApiError('from_a_newer_server' as ErrorCode, 'its own words'), 'its own words'],
  [new Error('plain'), 'plain'],
])('keeps the particulars of %s', (error, text) => {
  expect(errorText(error)).toBe(text)
})
