// The server lists a waiting message by its text alone, and forgets it when it ends. So this tab keeps its own copy.
import { useLive, type Activities } from '../api/live'
import { getLog, seqOf } from '../api/logs'
import { restoreDraft, type Draft } from './drafts'

interface Waiting {
  conversation: string
  draft: Draft
  /** The conversation's latest event when it was sent. */
  after: number
}

const maxWaiting = 20
let kept: Waiting[] = []

export function keepWaiting(conversation: string, draft: Draft) {
  kept = [...kept, { conversation, draft, after: seqOf(getLog(conversation).events.at(-1)) }].slice(-maxWaiting)
}

/** The draft from which a waiting message was made; only its text, if another tab or an earlier page sent it. */
export function takeWaiting(conversation: string, text: string): Draft {
  const found = kept.findLast((other) => other.conversation === conversation && other.draft.text.trim() === text)
  kept = kept.filter((other) => other !== found)
  return found?.draft ?? { text, attachments: [] }
}

const waitsIn = (activities: Activities, { conversation, draft }: Waiting) =>
  activities[conversation]?.status.queued?.some(({ text }) => text === draft.text.trim())

const delivered = ({ conversation, draft, after }: Waiting) =>
  getLog(conversation).events.some(
    (event) =>
      seqOf(event) > after &&
      event.type === 'user_message' &&
      (event.data.command ?? event.data.text) === draft.text.trim(),
  )

/** Makes drafts again of the waiting messages that a restart drops, until the returned function is called. */
export const rescueWaiting = () =>
  useLive.subscribe((now, before) => {
    if (before.connection !== 'lost' || now.connection !== 'live') return
    const dropped = kept.filter(
      (one) => waitsIn(before.activities, one) && !waitsIn(now.activities, one) && !delivered(one),
    )
    kept = kept.filter((one) => !dropped.includes(one))
    for (const { conversation, draft } of dropped.toReversed()) restoreDraft(conversation, draft)
  })
