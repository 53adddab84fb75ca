import { expect, test } from 'vitest'
import { arrange, type Post } from './arrange'

const post = (rest: Partial<Post>): Post => ({
  kind: 'mail',
  service: '',
  tool: '',
  account: '',
  identity: '',
  action: '',
  ...rest,
})

test('a recipient that only looks named is listed', () => {
  const details = [{ label: 'To', value: 'Sales <Presales@example.com>, help@example.com' }]
  const recipients = ['PreSales@example.com', 'sales@example.com', 'help@example.com']
  expect(arrange(post({ details, recipients })).unnamed).toEqual(['sales@example.com'])
})

test('no detail is lost, be it repeated or unknown', () => {
  const details = ['Amount', 'Network', 'Amount', 'Memo'].map((label, index) => ({
    label,
    label_msg: { code: `detail.${label.toLowerCase()}`, text: label },
    value: String(index),
  }))
  const { amount, badge, rest } = arrange(post({ kind: 'payment', details }))
  expect([amount, badge, ...rest]).toEqual(details)
})
