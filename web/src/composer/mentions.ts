// A file named in a message as @path is attached, whether the path was picked from the list or typed in full.
import { api, data } from '../api/client'
import { attachmentName, maxAttachments, maxTextBytes } from './attach'
import { inFolder, type Attachment, type Draft } from './drafts'

/** The punctuation of the sentence is no part of the path. */
const mention = /(?<=^|[\s(])@(\S*[^\s.,:;!?)'"])/g

export const mentionedPaths = (text: string) => [
  ...new Set(Array.from(text.matchAll(mention), ([, path = '']) => path)),
]

/** Turns a mention into a plain name, so that a file whose chip was removed is not attached again. */
export const withoutMention = (text: string, path: string) =>
  text.replaceAll(mention, (whole, named: string) => (named === path ? named : whole))

/** What names no file that can be attached, such as a package or a person, stays text. */
async function attachable(workspace: string, path: string): Promise<Attachment[]> {
  try {
    const { kind, size } = await data(api.GET('/api/v1/files/preview', { params: { query: { workspace, path } } }))
    return kind === 'image' || (kind === 'text' && size <= maxTextBytes) ? [{ workspace, path }] : []
  } catch {
    return []
  }
}

/** The message that a draft makes in a folder. A mention that was picked in another folder means that folder's file. */
export async function withMentions(draft: Draft, workspace: string): Promise<Draft> {
  const { text, attachments } = inFolder(draft, workspace)
  const picked = draft.attachments.map(attachmentName)
  const typed = workspace ? mentionedPaths(text).filter((path) => !picked.includes(path)) : []
  const found = await Promise.all(typed.slice(0, maxAttachments).map((path) => attachable(workspace, path)))
  return { text, attachments: [...attachments, ...found.flat()] }
}
