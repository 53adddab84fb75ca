import type { ConversationSettings, SettingsChange } from '../api/types'

/** The settings after a change, in which an empty value stands for the default. */
export const changedSettings = (settings: ConversationSettings, change: SettingsChange = {}): ConversationSettings =>
  Object.fromEntries(Object.entries({ ...settings, ...change }).filter(([, value]) => value))
