import { addToDraft, type Attachment } from '../composer/drafts'
import { closeDrawer } from '../ui/layout'

/** A file of the tree is given by its path. What the preview shows is given as it is there, since the file may change. */
export type AddToContext = (attachment: Attachment) => void

export function addToContext(conversation: string | undefined, attachment: Attachment) {
  addToDraft(conversation, { attachment })
  closeDrawer()
}
