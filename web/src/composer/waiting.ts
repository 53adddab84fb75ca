// The server lists a waiting message by its text alone, so this tab keeps its attachments in case it is taken back.
import type { Draft } from './drafts'

const mostWaiting = 20
let kept: { conversation: string; draft: Draft }[] = []

export function keepWaiting(conversation: string, draft: Draft) {
  kept = [...kept, { conversation, draft }].slice(-mostWaiting)
}

/** The draft from which a waiting message was made; only its text, if another tab or an earlier page sent it. */
export function takeWaiting(conversation: string, text: string): Draft {
  const found = kept.findLast((other) => other.conversation === conversation && other.draft.text.trim() === text)
  kept = kept.filter((other) => other !== found)
  return found?.draft ?? { text, attachments: [] }
}
