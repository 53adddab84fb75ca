import { memo, type ReactNode } from 'react'
import { useLanguage } from '../i18n'
import { ExactText } from '../ui/ExactText'
import { Code } from './Code'
import type { DiffLine } from './hunks'
import type { DiffRow, LineStyle } from './rows'
import { t } from './strings'

const signs = { added: '+', removed: '−', context: '' }

interface LineProps {
  line: DiffLine
  look: (line: DiffLine) => LineStyle
  /** In a split diff, the file whose number is shown. */
  side?: 'before' | 'after'
  current?: boolean
  /** Lies over the line's numbers. */
  action?: ReactNode
}

const LineCode = memo(({ line, look }: Pick<LineProps, 'line' | 'look'>) => <Code text={line.text} {...look(line)} />)

export function Line({ line, look, side, current, action }: LineProps) {
  return (
    <div className="diff-line" data-kind={line.kind} data-current={current || undefined}>
      {side !== 'after' && (
        <span className="line-number" aria-hidden>
          {line.before}
        </span>
      )}
      {side !== 'before' && (
        <span className="line-number" aria-hidden>
          {line.after}
        </span>
      )}
      <span className="diff-sign">{signs[line.kind]}</span>
      <LineCode line={line} look={look} />
      {line.unterminated && <span className="diff-unterminated">{t('unterminated')}</span>}
      {action}
    </div>
  )
}

export const HunkHeader = ({ header }: { header: string }) => (
  <div className="diff-hunk">
    <ExactText text={header} />
  </div>
)

/** A row of a unified diff that is only read. */
export const PlainRow = memo(({ row }: { row: DiffRow }) => {
  useLanguage()
  if (row.kind === 'hunk') return <HunkHeader header={row.header} />
  return row.cells[0] && <Line line={row.cells[0]} look={row.look} />
})
