import type { Schemas } from '../api/types'
import { Callout } from '../ui/States'
import { Uncovered } from './RestoreReport'
import { t } from './strings'

type Unlisted = Pick<Schemas['RunFinished'], 'uncovered_msg' | 'changes_unknown' | 'background_pending'>

/** What a run's list of changed files leaves out. */
export function Caveats({ run }: { run: Unlisted }) {
  return (
    <>
      <Uncovered items={run.uncovered_msg} />
      {run.changes_unknown && <Callout tone="warning">{t('changesUnknown')}</Callout>}
      {run.background_pending && <p className="muted small">{t('backgroundPending')}</p>}
    </>
  )
}
