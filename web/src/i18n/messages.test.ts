import { afterEach, beforeAll, expect, test } from 'vitest'
import { i18n } from '.'
import type { Msg } from '../api/types'
import { loadMessages, say } from './messages'

const unreadable = { code: 'gap.unreadable', text: 'unreadable' }
const gap = (path: string) => ({ code: 'path.why', params: { path, why: unreadable }, text: `${path} (unreadable)` })

beforeAll(() => loadMessages('ko'))
afterEach(() => i18n.changeLanguage('en'))

test.each<[Msg | string, string]>([
  [{ code: 'summary.lines', params: { count: 3 }, text: '3 lines' }, '3줄'],
  [gap('{why} $& $t(x)'), '{why} $& $t(x) (읽을 수 없음)'],
  [
    { code: 'undo.uncovered', params: { files: [gap('a'), gap('b')] }, text: 'Undo does not cover them.' },
    '되돌릴 수 없는 파일: a (읽을 수 없음), b (읽을 수 없음)',
  ],
  [{ code: 'from.a_newer_server', text: 'its own words' }, 'its own words'],
  [
    { code: 'joined', params: { items: [unreadable, { text: 'x' }], separator: '; ' }, text: 'unreadable; x' },
    '읽을 수 없음; x',
  ],
  ['3 lines', '3 lines'],
])('%j is its text in English, and %j in Korean', async (message, korean) => {
  expect(say(message)).toBe(typeof message === 'string' ? message : message.text)
  await i18n.changeLanguage('ko')
  expect(say(message)).toBe(korean)
})
