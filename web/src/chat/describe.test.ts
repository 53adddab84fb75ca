import { expect, test } from 'vitest'
import { describeCall } from './describe'

test.each([
  ['search', { pattern: 'look for it', path: 'src' }, 'In English', 'Search', 'look for it · src'],
  ['gmail_search', { query: 'bug' }, 'In English', 'Search mail', 'bug'],
  ['call_tool', { name: 'gmail_search', arguments: { query: 'bug' } }, 'In English', 'Search mail', 'bug'],
  ['call_tool', { name: 'solana_send' }, '', 'Send a payment', ''],
  ['call_tool', { name: 'ticket' }, 'Look up a ticket', 'Call', 'Look up a ticket'],
  ['call_tool', { name: 'ticket' }, '', 'Call', 'ticket'],
])('a call of %s with %j has a line', (name, input, title, verb, subject) => {
  expect(describeCall({ id: '', name, arguments: JSON.stringify(input) }, {}, title)).toMatchObject({ verb, subject })
})
