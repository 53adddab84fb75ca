// Messages on their way to the server. Until it answers, nobody knows whether one has arrived, so it is neither
// forgotten nor made a draft again: it is repeated under the same id, which the server delivers only once.
import { del, get, set } from 'idb-keyval'
import { create } from 'zustand'
import { hasCode, isUnanswered } from '../api/error'
import { useLive } from '../api/live'
import type { Schemas } from '../api/types'
import type { Attachment, Draft } from './drafts'

export interface Outgoing extends Draft {
  id: string
  delivery?: Schemas['NewMessage']['delivery']
  conversation?: string
  /** Takes the place of `conversation` for the first message of a new one. */
  start?: Pick<Schemas['NewConversation'], 'workspace' | 'settings' | 'worktree'>
}

/** The messages on their way, and those of them that have gone unanswered. */
export const useOutbox = create<{ messages: Outgoing[]; delayed: Outgoing[] }>(() => ({ messages: [], delayed: [] }))

const prefix = 'ambit.outbox.'
const pause = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds))

/** Sorts by time. randomUUID is missing from pages that are served over plain HTTP. */
export const newMessageId = () =>
  [Date.now(), ...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36)).join('-')

/** Keeps a message in the browser's storage while it is sent, so that a reload cannot lose it. */
export async function keepWhileSending<Result>(message: Outgoing, send: () => Promise<Result>) {
  const key = prefix + message.id
  const { attachments, ...rest } = message
  if (attachments.length > 0) void set(key, attachments)
  try {
    localStorage.setItem(key, JSON.stringify(rest))
  } catch {
    // The storage is full. The message still lasts as long as the tab.
  }
  useOutbox.setState(({ messages }) => ({ messages: [...messages, message] }))
  const sending = send().finally(() => {
    localStorage.removeItem(key)
    if (attachments.length > 0) void del(key)
    const others = (list: Outgoing[]) => list.filter(({ id }) => id !== message.id)
    useOutbox.setState(({ messages, delayed }) => ({ messages: others(messages), delayed: others(delayed) }))
  })
  // The lock tells other tabs that the message has a sender.
  if (isSecureContext) void navigator.locks.request(key, () => sending.catch(() => {}))
  return sending
}

/** Posts a message until the server accepts or refuses it. */
export async function untilAnswered<Result>(message: Outgoing, post: (message: Outgoing) => Promise<Result>) {
  // Counts the failures while the server answers everything else, as behind a proxy that cuts off large requests.
  let ownFailures = 0
  let lastFailure: unknown
  for (let attempt = 0; ; attempt++) {
    // Without content, a repeat only asks whether the message has arrived.
    const asking = ownFailures >= 3
    try {
      return await post(asking ? { ...message, text: '', attachments: [] } : message)
    } catch (error) {
      if (asking && hasCode(error, 'empty_message')) throw lastFailure
      if (!isUnanswered(error)) throw error
      lastFailure = error
    }
    ownFailures = useLive.getState().connection === 'live' ? ownFailures + 1 : 0
    if (attempt === 0) useOutbox.setState(({ delayed }) => ({ delayed: [...delayed, message] }))
    await pause(Math.min(250 * 2 ** attempt, 2000))
  }
}

/** Hands over, oldest first, each message that a page was sending when it closed. */
export async function takeAbandoned(send: (message: Outgoing) => unknown) {
  for (const key of Object.keys(localStorage)
    .filter((name) => name.startsWith(prefix))
    .sort()) {
    const take = async () => {
      const attachments = (await get<Attachment[]>(key)) ?? []
      const stored = localStorage.getItem(key)
      const ours = useOutbox.getState().messages.some(({ id }) => prefix + id === key)
      if (stored && !ours) send({ ...(JSON.parse(stored) as Outgoing), attachments })
    }
    await (isSecureContext ? navigator.locks.request(key, take) : take())
  }
}
