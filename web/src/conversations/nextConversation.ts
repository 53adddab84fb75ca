import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { ConversationSettings, SettingsChange } from '../api/types'
import { changedSettings } from './settings'

interface NextConversation {
  workspace: string
  settings: ConversationSettings
  worktree?: boolean
}

/** What the next new conversation starts with. The folder is remembered; modes are chosen afresh each time. */
export const useNextConversation = create<NextConversation>()(
  persist((): NextConversation => ({ workspace: '', settings: {} }), {
    name: 'ambit.upcoming',
    partialize: ({ workspace }) => ({ workspace }),
  }),
)

export const rememberWorkspace = (workspace: string) =>
  useNextConversation.setState(({ settings }) => ({
    workspace,
    worktree: undefined,
    settings: { ...settings, approval: undefined },
  }))

export const changeNextConversation = (change: SettingsChange) =>
  useNextConversation.setState(({ settings }) => ({ settings: changedSettings(settings, change) }))
