import { expect, test } from 'vitest'
import { describeStep } from './describe'

test.each([
  ['search', 'Search src for look for it', 'look for it · src'],
  ['web_search', 'Search the web for carts for sale', 'carts for sale'],
  ['read_file', 'Read src/cart.ts', 'src/cart.ts'],
])('a subagent’s %s is named without its English words', (tool, title, subject) => {
  expect(describeStep(tool, title).subject).toBe(subject)
})
