// Unsent messages, one for each conversation and one for a new one. They live outside React's tree, so that
// typing redraws nothing but the composer, and in the browser's storage, so that a reload keeps them.
import { del, get, set } from 'idb-keyval'
import { create } from 'zustand'
import type { Schemas } from '../api/types'

export type Attachment = Schemas['NewAttachment'] & {
  /** Set for an image, to show it. */
  media_type?: string
  /** The folder that it was taken from, if any. */
  workspace?: string
}

export interface Draft {
  text: string
  attachments: Attachment[]
}

const storageKey = (conversation: string | undefined) => `ambit.draft.${conversation ?? 'new'}`
const useDrafts = create<Record<string, Draft>>(() => ({}))
const loaded = new Map<string, Draft>()

// Tabs share the storage, so each must see the others' changes, or a sent message would come back as a draft.
const otherTabs = new BroadcastChannel('ambit.drafts')
otherTabs.addEventListener('message', ({ data }: MessageEvent<{ key: string; change: Partial<Draft> }>) => {
  if (loaded.has(data.key)) show(data.key, data.change)
})

/** Text is saved at each key, synchronously. Attachments are too large for that, and go to IndexedDB. */
function load(key: string) {
  let draft = loaded.get(key)
  if (draft) return draft
  draft = { text: localStorage.getItem(key) ?? '', attachments: [] }
  loaded.set(key, draft)
  void get<Attachment[]>(key).then((saved) => {
    if (saved) show(key, { attachments: [...saved, ...read(key).attachments] })
  })
  return draft
}

const read = (key: string) => useDrafts.getState()[key] ?? load(key)

const show = (key: string, change: Partial<Draft>) => useDrafts.setState({ [key]: { ...read(key), ...change } })

export const getDraft = (conversation: string | undefined) => read(storageKey(conversation))

export const useDraft = <Part>(conversation: string | undefined, select: (draft: Draft) => Part) =>
  useDrafts(() => select(getDraft(conversation)))

/** A draft less the files of other folders, which it holds again if the user goes back to theirs. */
export const inFolder = ({ text, attachments }: Draft, folder: string) => ({
  text,
  attachments: attachments.filter(({ workspace = folder }) => workspace === folder),
})

export const isEmpty = ({ text, attachments }: Draft) => !text.trim() && attachments.length === 0

export function setDraft(conversation: string | undefined, change: Partial<Draft>) {
  const key = storageKey(conversation)
  show(key, change)
  otherTabs.postMessage({ key, change })
  if (change.attachments) void (change.attachments.length > 0 ? set(key, change.attachments) : del(key))
  if (change.text === undefined) return
  try {
    if (change.text) localStorage.setItem(key, change.text)
    else localStorage.removeItem(key)
  } catch {
    // The storage is full. The draft still lasts as long as the tab.
  }
}

export const clearDraft = (conversation: string | undefined) => setDraft(conversation, { text: '', attachments: [] })

export const focusComposer = () => document.getElementById('composer')?.focus()

const same = (a: Attachment, b: Attachment) =>
  (['workspace', 'name', 'path', 'text', 'data'] as const).every((field) => a[field] === b[field])

/** Appends to a conversation's draft, or with undefined to a new conversation's. */
export function addToDraft(
  conversation: string | undefined,
  { text, attachment }: { text?: string; attachment?: Attachment },
) {
  const draft = getDraft(conversation)
  if (text) setDraft(conversation, { text: [draft.text.trimEnd(), text].filter(Boolean).join('\n\n') })
  if (attachment && !draft.attachments.some((other) => same(other, attachment))) {
    setDraft(conversation, { attachments: [...draft.attachments, attachment] })
  }
}

/** Puts a message that could not be sent back before whatever has been typed since. */
export function restoreDraft(conversation: string | undefined, { text, attachments }: Draft) {
  const since = getDraft(conversation)
  setDraft(conversation, {
    text: [text, since.text].filter(Boolean).join('\n\n'),
    attachments: [...attachments, ...since.attachments],
  })
}

/** What the user typed and attached. A command brings its own attachments again: a skill's text, or a server's prompt. */
export const draftOf = ({ text, attachments = [], command }: Schemas['UserMessage']): Draft => ({
  text: command ?? text,
  attachments: attachments
    .filter(({ name, outside }) => !(command && (outside || name.startsWith('skill '))))
    .map(({ name, text: content, image }) => ({ name, text: content, ...image })),
})
