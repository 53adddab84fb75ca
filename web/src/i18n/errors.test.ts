import { afterEach, expect, test } from 'vitest'
import { i18n } from '.'
import { ApiError, apiError, type ErrorCode } from '../api/error'
import { errorText } from './errors'
import { loadMessages } from './messages'

const noCommand = { code: 'rule.no_command', text: 'it names no command' }
const badRule = apiError({ code: 'invalid_rule', message: noCommand.text, message_msg: noCommand })

afterEach(() => i18n.changeLanguage('en'))

test.each([
  [new ApiError('too_large', 'too big', 413, { name: 'a.png', limit_mb: 5 }), 'a.png: That is over the limit of 5 MB.'],
  [badRule, 'It names no command'],
  [new ApiError('unreadable_file', 'a.txt is a pipe'), 'a.txt is a pipe'],
  [new ApiError('from_a_newer_server' as ErrorCode, 'its own words'), 'Its own words'],
  [new Error('plain'), 'plain'],
])('keeps the particulars of %s', (error, text) => {
  expect(errorText(error)).toBe(text)
})

test('the cause is given once, in Korean', async () => {
  await loadMessages('ko')
  await i18n.changeLanguage('ko')
  expect(errorText(badRule)).toBe('명령이 없습니다')
})

test.each(['en', 'ko'])('names a provider that is gone, in %s', async (language) => {
  await i18n.changeLanguage(language)
  const gone = { code: 'endpoint.unknown_provider', params: { name: 'work' }, text: 'there is no provider "work"' }
  expect(errorText(new ApiError('no_model', gone.text, 409, {}, gone))).toContain('“work”')
})
