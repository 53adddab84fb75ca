import { create } from 'zustand'
import { errorText } from '../i18n/errors'

export interface Toast {
  text: string
  tone?: 'success' | 'warning' | 'danger'
  action?: { label: string; run: () => void }
}

export const useToasts = create<{ toasts: Toast[] }>(() => ({ toasts: [] }))

export function dismissToast(text: string) {
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((shown) => shown.text !== text) }))
}

export function toast(text: string, options: Omit<Toast, 'text'> = {}) {
  dismissToast(text)
  useToasts.setState(({ toasts }) => ({ toasts: [...toasts.slice(-2), { text, ...options }] }))
}

export const toastError = (error: unknown) => toast(errorText(error), { tone: 'danger' })
