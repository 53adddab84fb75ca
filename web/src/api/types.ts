import type { components } from './schema'

export type Schemas = components['schemas']

export type Event = Schemas['Event']
export type Conversation = Schemas['Conversation']
export type ConversationSettings = Schemas['ConversationSettings']
export type FileChange = Schemas['FileChange']
export type Question = Schemas['Question']
/** Fits the rest of an `Effects` only once every kind is taken out of it, so a new kind cannot be overlooked. */
export type NoKindLeft<Rest> = Record<Exclude<keyof Rest, `warnings${string}` | 'always_asks'>, never>
export type Status = Schemas['Status']
export type SettingsChange = Schemas['ConversationSettingsPatch']
export type Mode = NonNullable<ConversationSettings['mode']>
export type Approval = NonNullable<ConversationSettings['approval']>
/** A sentence of the server's, with its code. */
export type Msg = Schemas['Msg']
