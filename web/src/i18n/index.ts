// Each area keeps its text in its own strings.ts, made with defineStrings.
// A change of language redraws the app from the root; a memoised component that shows text calls useLanguage.
import { createInstance } from 'i18next'
import { useSyncExternalStore } from 'react'
import { common } from './commonStrings'

export const languages = ['en', 'ko'] as const
export type Language = (typeof languages)[number]

export const i18n = createInstance()
void i18n.init({
  lng: 'en',
  fallbackLng: 'en',
  fallbackNS: 'common',
  resources: { en: { common: common.en }, ko: { common: common.ko } },
  initAsync: false,
  keySeparator: false,
  nsSeparator: false,
  interpolation: { escapeValue: false },
})

type Singular<Key> = Key extends `${infer Stem}_${'one' | 'other'}` ? Stem : Key
/** Korean has one plural form, so it leaves out the `_one` keys. */
type Korean<English> = Record<Exclude<keyof English, `${string}_one`>, string>
type Values = Record<string, string | number>

export interface Translate<Key> {
  (key: Key, values?: Values): string
  /** Says whether a code from the server has a text. */
  has(key: string): key is Key & string
}

/**
 * Registers an area's text and returns its translate function. `{{name}}` is a value,
 * and `key_one` / `key_other` are chosen by the value `count`.
 */
export function defineStrings<English extends Record<string, string>>(
  area: string,
  en: English,
  ko: Korean<NoInfer<English>>,
): Translate<Singular<keyof English> | keyof typeof common.en> {
  type Key = Singular<keyof English> | keyof typeof common.en
  i18n.addResourceBundle('en', area, en)
  i18n.addResourceBundle('ko', area, ko)
  const translate = (key: Key, values: Values = {}) =>
    i18n.t(String(key), {
      ns: area,
      replace: values,
      count: typeof values.count === 'number' ? values.count : undefined,
    })
  const has = (key: string): key is Key & string => Object.hasOwn(en, key) || Object.hasOwn(en, `${key}_other`)
  return Object.assign(translate, { has })
}

export const currentLanguage = () => i18n.language as Language

/** Picks from a text that the server gives in every language. */
export const inLanguage = (words: Record<Language, string>) => words[currentLanguage()] || words.en

function onLanguageChange(listener: () => void) {
  i18n.on('languageChanged', listener)
  return () => i18n.off('languageChanged', listener)
}

export const useLanguage = () => useSyncExternalStore(onLanguageChange, currentLanguage, currentLanguage)
