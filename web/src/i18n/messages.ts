// The server gives each sentence of its own a code and parameters, as `x_msg` beside the English `x`.
// A Go test, in test/messages, holds messages.ko.json to those codes.
import { currentLanguage, type Language } from '.'
import type { Msg } from '../api/types'

let korean = new Map<string, string>()

/** Fetches a language's translations, which are too many to be part of the first load. English needs none. */
export async function loadMessages(language: Language) {
  if (language !== 'ko' || korean.size > 0) return
  const { default: translations } = await import('../../../internal/msg/messages.ko.json')
  korean = new Map(Object.entries(translations))
}

/** A message in the user's language. A bare string is what was stored without a code, and stays as it is. */
export function say(message: Msg | string = ''): string {
  if (typeof message === 'string') return message
  const { code = '', params = {}, text } = message
  if (code === 'joined') return (params.items as Msg[]).map((item) => say(item)).join(String(params.separator))
  const translation = currentLanguage() === 'ko' ? korean.get(code) : undefined
  return translation?.replaceAll(/{([a-z_]+)}/g, (_, name: string) => sayParameter(params[name])) ?? text
}

function sayParameter(value: unknown): string {
  if (Array.isArray(value)) return value.map(sayParameter).join(', ')
  return typeof value === 'number' ? String(value) : say((value ?? '') as Msg | string)
}

/** In English, also capitalises a first word of plain letters, which cannot be a path or a host. */
export function sentence(message?: Msg | string) {
  const text = say(message)
  return currentLanguage() !== 'en' ? text : text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase())
}
