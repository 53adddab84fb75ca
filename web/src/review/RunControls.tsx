import { Redo2, Undo2 } from 'lucide-react'
import { Button } from '../ui/Button'
import { Badge } from '../ui/States'
import type { ChangedRun } from './queries'
import { t } from './strings'
import type { Restore } from './useRestore'

export const titleOf = (run: ChangedRun) => (run.damaged ? t('damaged') : run.title || t('untitled'))

export const UndoneBadge = ({ run }: { run: ChangedRun }) =>
  run.undone !== 'no' && <Badge tone="accent">{t(run.undone)}</Badge>

/** One button turns from undo to redo, so that it keeps the focus. A partly undone run offers both. */
export function RunButtons({ run, restore, small }: { run: ChangedRun; restore: Restore; small?: boolean }) {
  const button = (direction: 'undo' | 'redo') => (
    <Button
      small={small}
      className="run-button"
      icon={direction === 'undo' ? Undo2 : Redo2}
      busy={restore.busy}
      onClick={() => restore.start(direction)}
    >
      <span>{t(`${direction}Run`)}</span>
    </Button>
  )
  if (run.files === 0) return null
  return (
    <>
      {run.undone === 'partly' && button('redo')}
      {button(run.undone === 'wholly' ? 'redo' : 'undo')}
    </>
  )
}
