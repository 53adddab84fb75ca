import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { DiffLine } from '../diff/hunks'
import { t } from './strings'

export interface Comment {
  path: string
  line: DiffLine
  text: string
}

/** Comments that have not been sent, by run and then by place. Each keystroke is kept, so a reload loses none. */
const useStore = create<{ runs: Record<string, Record<string, Comment>> }>()(
  persist(() => ({ runs: {} }), { name: 'ambit.comments' }),
)

const none: Record<string, Comment> = {}

export const useComments = (run: string) => useStore(({ runs }) => runs[run] ?? none)

export const placeOf = (path: string, line: DiffLine) => `${line.before ?? ''}:${line.after ?? ''}:${path}`

/** Reads the storage again, since another tab may have written to it. */
function stored() {
  void useStore.persist.rehydrate()
  return useStore.getState().runs
}

const longestQuote = 200

/** Writes a line's comment. Blank text removes it. */
export function saveComment(run: string, comment: Comment) {
  const comments = { ...stored()[run] }
  const place = placeOf(comment.path, comment.line)
  const line = { ...comment.line, text: comment.line.text.trim().slice(0, longestQuote + 1) }
  if (comment.text.trim()) comments[place] = { ...comment, line }
  else delete comments[place]
  replaceComments(run, comments)
}

export function replaceComments(run: string, comments: Record<string, Comment>) {
  const runs = { ...stored(), [run]: comments }
  if (Object.keys(comments).length === 0) delete runs[run]
  useStore.setState({ runs })
}

const numberOf = ({ line }: Comment) => line.after ?? line.before ?? 0

/** The comments as one message, in the order of files and lines, each with the line that it is about. */
export function asMessage(comments: Comment[]) {
  const blocks = comments
    .toSorted((a, b) => a.path.localeCompare(b.path) || numberOf(a) - numberOf(b))
    .map((comment) => {
      const place = `${comment.path}:${numberOf(comment)}`
      const code = comment.line.text.trim()
      const quote = code.length > longestQuote ? `${code.slice(0, longestQuote)}…` : code
      return [
        comment.line.kind === 'removed' ? t('removedPlace', { place }) : place,
        quote && `> ${quote}`,
        comment.text.trim(),
      ]
        .filter(Boolean)
        .join('\n')
    })
  return [t('messageIntro'), ...blocks].join('\n\n')
}
