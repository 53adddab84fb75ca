import { expect, test } from 'vitest'
import { sealedAnswer } from './relayAnswer'

const [popup, origin] = [{ closed: false }, 'https://relay.example.com']
const genuine = { source: popup, origin, data: { type: 'ambit-relay-sign-in', sealed: 'sealed' } }

test('the relay’s page in the sign-in’s window is heard', () => {
  expect(sealedAnswer(genuine, popup, origin)).toBe('sealed')
  expect(sealedAnswer({ ...genuine, source: null }, { closed: true }, origin)).toBe('sealed')
})

test.each([
  ['another window', { source: {} }],
  ['a window that is gone, while the sign-in’s is open', { source: null }],
  ['another site in that window', { origin: 'https://relay.example.com.example.net' }],
  ['another kind', { data: { type: 'other', sealed: 'sealed' } }],
  ['an answer that is no text', { data: { type: 'ambit-relay-sign-in', sealed: {} } }],
  ['nothing', { data: null }],
])('a message is ignored: %s', (_, difference) => {
  expect(sealedAnswer({ ...genuine, ...difference }, popup, origin)).toBeUndefined()
})
