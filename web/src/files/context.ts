import { addToDraft } from '../composer/drafts'
import { closeDrawer } from '../ui/layout'

export interface LineRange {
  first: number
  last: number
}

export type AddToContext = (path: string, lines?: LineRange) => void

/** Attaches by path, so the server reads the file, and masks it, as the message is sent. */
export function addToContext(conversation: string | undefined, path: string, lines?: LineRange) {
  addToDraft(conversation, { attachment: { path, start_line: lines?.first, end_line: lines?.last } })
  closeDrawer()
}
