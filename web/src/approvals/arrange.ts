import type { Schemas } from '../api/types'

export type Post = Schemas['Post']
export type Batch = Schemas['Batch']
export type Detail = Schemas['Detail']

/** The codes of the labels of the details that have a place of their own in each kind of post. */
const slots: Partial<Record<Post['kind'], Partial<Record<'place' | 'badge' | 'amount', string[]>>>> = {
  message: { place: ['detail.public_channel', 'detail.private_channel'] },
  issue: { place: ['detail.repository'], badge: ['detail.visibility'] },
  page: { place: ['detail.page', 'detail.database'], badge: ['detail.visibility'] },
  payment: { badge: ['detail.network'], amount: ['detail.amount'] },
}

/** Puts each of a post's details in exactly one place, and finds the recipients that none of them names. */
export function arrange({ kind, details = [], recipients = [] }: Post) {
  const find = (codes: string[] = []) =>
    details.find(({ label_msg, was }) => codes.includes(label_msg?.code ?? '') && !was)
  const [place, badge, amount] = [find(slots[kind]?.place), find(slots[kind]?.badge), find(slots[kind]?.amount)]
  const texts = details.flatMap(({ value, was = '' }) => [value.toLowerCase(), was.toLowerCase()])
  const named = new Set([...texts, ...texts.flatMap((text) => text.split(/[\s,<>()]+/))])
  return {
    place,
    badge,
    amount,
    rest: details.filter((detail) => detail !== place && detail !== badge && detail !== amount),
    unnamed: recipients.filter((recipient) => !named.has(recipient.toLowerCase())),
  }
}
