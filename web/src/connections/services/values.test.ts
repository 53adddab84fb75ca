import { expect, test } from 'vitest'
import { changedValues, type Field, type TypedValues } from './values'

const label = { en: '', ko: '' }
const fields: Field[] = [
  { name: 'network', label, default: 'devnet', choices: ['devnet', 'mainnet'] },
  { name: 'cap', label },
  { name: 'url', label, secret: true, optional: true },
]

test.each<[string, TypedValues, TypedValues]>([
  ['nothing that was not touched', {}, {}],
  ['nothing that was put back', { network: 'devnet', cap: '1' }, {}],
  ['no field of another method', { token: 'a secret' }, {}],
  ['a cleared value and a forgotten secret', { cap: '', url: '' }, { cap: '', url: '' }],
  ['a secret with its line ends', { url: 'one\ntwo' }, { url: 'one\ntwo' }],
])('a form sends %s', (_, typed, sent) => {
  expect(changedValues(fields, typed, { settings: { cap: '1' } })).toEqual(sent)
})
