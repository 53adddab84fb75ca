import { useState } from 'react'
import type { FileChange } from '../api/types'
import type { SheetSlots } from '../diff/SheetItem'
import { placeOf, saveComment, useComments } from './comments'
import { CommentEditor, SavedComment } from './LineComment'

/** Gives a diff sheet its comments. `refocus` takes the focus when a comment's own controls go. */
export function useCommenting(run: string, refocus: () => void): SheetSlots<FileChange> {
  const comments = useComments(run)
  const [editing, setEditing] = useState<string>()
  const close = () => {
    setEditing(undefined)
    refocus()
  }
  return {
    onComment: ({ path }, line) => setEditing(placeOf(path, line)),
    belowLine: ({ path }, line) => {
      const place = placeOf(path, line)
      const text = comments[place]?.text ?? ''
      const save = (written: string) => saveComment(run, { path, line, text: written })
      const remove = () => {
        save('')
        refocus()
      }
      if (place === editing) return <CommentEditor initial={text} onChange={save} onClose={close} />
      return text && <SavedComment text={text} onEdit={() => setEditing(place)} onRemove={remove} />
    },
  }
}
