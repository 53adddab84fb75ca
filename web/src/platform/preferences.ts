import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import { api } from '../api/client'
import { inOrder } from '../api/order'
import { refresh } from '../api/queries'
import type { Schemas } from '../api/types'
import { i18n } from '../i18n'
import { loadMessages } from '../i18n/messages'
import { toastError } from '../ui/toast'

export type Preferences = Pick<Schemas['Settings'], 'theme' | 'language' | 'notifications'>

/** The server keeps these; the browser's copy lets the first paint be right. */
export const usePreferences = create<Preferences>()(
  persist((): Preferences => ({ theme: 'system', language: 'system', notifications: false }), {
    name: 'ambit.preferences',
  }),
)

/** Applies a change at once and saves it. */
export function setPreferences(change: Partial<Preferences>) {
  const before = usePreferences.getState()
  usePreferences.setState(change)
  inOrder('settings', () => api.PATCH('/api/v1/settings', { body: change })).then(
    () => refresh('settings'),
    (error: unknown) => {
      usePreferences.setState(before)
      toastError(error)
    },
  )
}

export async function applyPreferences({ theme, language }: Preferences) {
  const chosen = language === 'system' ? (navigator.language.startsWith('ko') ? 'ko' : 'en') : language
  document.documentElement.dataset.theme = theme
  document.documentElement.lang = chosen
  await loadMessages(chosen).catch(toastError)
  const stillChosen = document.documentElement.lang === chosen
  if (stillChosen && i18n.language !== chosen) await i18n.changeLanguage(chosen)
}
