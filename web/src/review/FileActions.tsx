import { Redo2, Undo2 } from 'lucide-react'
import { Button } from '../ui/Button'
import { Badge } from '../ui/States'
import type { ChangedFile } from './queries'
import { t } from './strings'
import type { Restore } from './useRestore'

/** How a file came to change, and its own undo or redo. */
export function FileActions({ file, restore }: { file: ChangedFile; restore: Restore }) {
  const direction = file.undone ? 'redo' : 'undo'
  return (
    <>
      <span className="file-labels">
        {file.how !== 'edit' && <Badge tone={file.how === 'command' ? 'neutral' : 'warning'}>{t(file.how)}</Badge>}
        {file.undone && <Badge tone="accent">{t('wholly')}</Badge>}
      </span>
      <Button
        small
        variant="ghost"
        className="run-button"
        icon={file.undone ? Redo2 : Undo2}
        aria-label={t(`${direction}File`, { path: file.path })}
        onClick={() => restore.busy || restore.start(direction, file)}
      >
        <span>{t(direction)}</span>
      </Button>
    </>
  )
}
