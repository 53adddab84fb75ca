import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { ConversationSettings, SettingsChange } from '../api/types'
import { changedSettings } from './settings'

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

export const changeUpcoming = (change: SettingsChange) =>
  useUpcoming.setState(({ settings }) => ({ settings: changedSettings(settings, change) }))
