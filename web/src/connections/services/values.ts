// What a form of a service's fields shows and sends.
import type { Schemas } from '../../api/types'

export type Field = Schemas['Field']
/** What the user has typed or chosen, by field. An empty secret asks for the saved one to be forgotten. */
export type TypedValues = Record<string, string | undefined>
type Settings = Pick<Schemas['SavedConnection'], 'settings'> | undefined

/** What a field stands at before the user touches it. A secret is never given back. */
export const initialValue = (field: Field, saved: Settings) =>
  field.secret ? '' : (saved?.settings[field.name] ?? field.default ?? '')

/** The values to send. Those that are left out stay as they are. */
export const changedValues = (fields: Field[], typed: TypedValues, saved: Settings) =>
  Object.fromEntries(
    fields.flatMap((field) => {
      const value = typed[field.name]
      return value === undefined || (!field.secret && value === initialValue(field, saved)) ? [] : [[field.name, value]]
    }),
  )

/** Says whether a choice that governs a live connection, such as its network, is not the safe default. */
export const isUnusual = (field: Field, value: string) =>
  Boolean(field.choices && field.adjustable && field.default && value !== field.default)
