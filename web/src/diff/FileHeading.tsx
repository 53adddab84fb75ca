import './diff.css'
import { SquareArrowRight, SquareDot, SquareMinus, SquarePlus } from 'lucide-react'
import type { FileChange } from '../api/types'
import { formatNumber } from '../i18n/format'
import { say } from '../i18n/messages'
import { ExactText } from '../ui/ExactText'
import { Badge } from '../ui/States'
import { t } from './strings'

const marks = {
  create: { Icon: SquarePlus, tone: 'success' },
  modify: { Icon: SquareDot, tone: 'warning' },
  delete: { Icon: SquareMinus, tone: 'danger' },
  move: { Icon: SquareArrowRight, tone: 'accent' },
}

export function OpIcon({ op }: Pick<FileChange, 'op'>) {
  const { Icon, tone } = marks[op]
  return <Icon className="op-icon" data-tone={tone} role="img" aria-label={t(op)} />
}

export function LineCounts({ added, removed }: Pick<FileChange, 'added' | 'removed'>) {
  return (
    <span className="line-counts">
      {!!added && <span data-tone="success">+{formatNumber(added)}</span>}
      {!!removed && <span data-tone="danger">−{formatNumber(removed)}</span>}
    </span>
  )
}

/** A path for a narrow list: the name first, and then as much of its folder as fits. */
export function ShortPath({ path }: { path: string }) {
  const cut = path.replace(/\/$/, '').lastIndexOf('/')
  return (
    <span className="grow truncate" title={path}>
      <ExactText text={path.slice(cut + 1)} />
      {cut > 0 && (
        <span className="short-path-folder">
          {' '}
          <ExactText text={path.slice(0, cut)} />
        </span>
      )}
    </span>
  )
}

/** All that is known of a change besides its lines. It wraps, and is never cut short. */
export function FileHeading({ file, crlf }: { file: FileChange; crlf: boolean }) {
  return (
    <>
      <OpIcon op={file.op} />
      <span className="diff-path">
        {file.from && (
          <>
            <ExactText text={file.from} /> →{' '}
          </>
        )}
        <ExactText text={file.path} />
      </span>
      <LineCounts {...file} />
      {file.op === 'delete' && <Badge tone="danger">{t('delete')}</Badge>}
      {file.sensitive && <Badge tone="danger">{t('sensitive')}</Badge>}
      {file.steers && <Badge tone="warning">{t('steers')}</Badge>}
      {crlf && <Badge>{t('crlf')}</Badge>}
    </>
  )
}

/** What the lines cannot say, and why there are none. */
export function notesOn(file: FileChange): string[] {
  const remarks = file.note ? [say(file.note_msg ?? file.note)] : []
  if (!file.diff && file.sensitive && file.note_msg?.code !== 'note.sensitive') remarks.push(t('withheld'))
  if (!file.diff && remarks.length === 0) remarks.push(t(noDiffReason(file)))
  return file.via ? [t('via', { path: file.via }), ...remarks] : remarks
}

function noDiffReason({ op, before, after, added, removed }: FileChange) {
  if (added || removed) return 'notShown'
  if (op === 'create' || op === 'delete') return 'empty'
  return before === after ? 'sameContent' : 'noVisibleChange'
}

export const FileNotes = ({ remarks }: { remarks: string[] }) =>
  remarks.length > 0 && (
    <p className="diff-remarks">
      <ExactText text={remarks.join(' · ')} />
    </p>
  )
