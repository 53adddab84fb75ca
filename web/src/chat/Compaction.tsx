import { FoldVertical } from 'lucide-react'
import type { Schemas } from '../api/types'
import { formatCompact } from '../i18n/format'
import { Fold } from './Fold'
import { Markdown } from './Markdown'
import { t } from './strings'

/** Marks where the model's context was shortened, and opens to what it was given instead. */
export function Compaction({ id, compacted }: { id: string; compacted: Schemas['Compacted'] }) {
  const { cause, before, after, summary, trimmed, clip } = compacted
  const line = (
    <>
      <FoldVertical />
      {t(cause === 'fresh' ? 'freshContext' : 'compacted')}
      <span className="rule" />
      <span className="small">
        {t('compactedFrom', { before: formatCompact(before), after: formatCompact(after) })}
      </span>
    </>
  )
  return (
    <Fold id={id} line={line}>
      <p className="muted small">
        {[t('compactedLead'), trimmed && cause !== 'fresh' && t('trimmed'), clip && t('clipped')]
          .filter(Boolean)
          .join(' ')}
      </p>
      {summary && <Markdown text={summary} />}
    </Fold>
  )
}
