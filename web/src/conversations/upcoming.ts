import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { ConversationSettings } from '../api/types'

interface Upcoming {
  workspace: string
  settings: ConversationSettings
}

/** What the next new conversation starts with. The folder is remembered; modes are chosen afresh each time. */
export const useUpcoming = create<Upcoming>()(
  persist((): Upcoming => ({ workspace: '', settings: {} }), {
    name: 'ambit.upcoming',
    partialize: ({ workspace }) => ({ workspace }),
  }),
)

export const rememberWorkspace = (workspace: string) =>
  useUpcoming.setState(({ settings }) => ({ workspace, settings: { ...settings, approval: undefined } }))
