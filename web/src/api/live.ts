// What is going on now and is not stored: statuses, replies in progress, and running commands' output.
import { create } from 'zustand'
import type { Msg, Status } from './types'

export interface Activity {
  status: Status
  text: string
  reasoning: string
  /** The tool whose call the model is writing. */
  calling: string
  /** What a model on this device is doing before its reply starts. */
  stage?: Msg
  /** Running calls' output, by call. */
  output: Record<string, string>
}

export type Activities = Record<string, Activity>

export const noReply = { text: '', reasoning: '', calling: '', stage: undefined }
export const idle: Activity = { status: { state: 'idle' }, ...noReply, output: {} }

interface Live {
  connection: 'connecting' | 'live' | 'lost'
  activities: Activities
  /** Sentences for the user, by conversation. No snapshot repeats them, so they outlast a reconnection. */
  notices: Record<string, Msg[]>
}

export const useLive = create<Live>(() => ({ connection: 'connecting', activities: {}, notices: {} }))

/** Follows one part of a conversation's activity, and redraws for nothing else. */
export const useActivity = <Part>(conversation: string | undefined, select: (activity: Activity) => Part) =>
  useLive((live) => select(live.activities[conversation ?? ''] ?? idle))

export const useStatus = (conversation: string | undefined) => useActivity(conversation, (activity) => activity.status)

export const isBusy = ({ state }: Status) => state === 'running' || state === 'waiting'

/** Says whether the run waits for the answer to a question of the model's, rather than for an approval. */
export const isAsking = ({ status }: Activity = idle) => Boolean(status.question?.prompt)

export function setNotices(conversation: string, change: (notices: Msg[]) => Msg[]) {
  useLive.setState(({ notices }) => ({ notices: { ...notices, [conversation]: change(notices[conversation] ?? []) } }))
}
