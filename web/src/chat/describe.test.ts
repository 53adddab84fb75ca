import { expect, test } from 'vitest'
import { describeCall, describeStep } from './describe'

test.each([
  ['search', 'Search src for look for it', 'look for it · src'],
  ['web_search', 'Search the web for carts for sale', 'carts for sale'],
  ['read_file', 'Read src/cart.ts', 'src/cart.ts'],
  ['slack_history', 'Read #shop in Slack', '#shop'],
])('a subagent’s %s is named without its English words', (tool, title, subject) => {
  expect(describeStep(tool, title).subject).toBe(subject)
})

test.each([
  ['gmail_search', 'Search mail for "bug"', 'Search mail', '"bug"'],
  ['call_tool', 'Search mail for "bug"', 'Search mail', '"bug"'],
  ['call_tool', 'Look up a ticket', 'Call', 'Look up a ticket'],
  ['call_tool', '', 'Call', 'gmail_search'],
])('a connection’s read by %s with the title %j has a line', (name, title, verb, subject) => {
  expect(describeCall({ id: '', name, arguments: '{"name":"gmail_search"}' }, {}, title)).toMatchObject({
    verb,
    subject,
  })
})
