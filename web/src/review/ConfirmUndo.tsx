import { useState } from 'react'
import { ConfirmDialog } from '../ui/Dialog'
import { ExactCode } from '../ui/ExactText'
import { Checkbox } from '../ui/Field'
import type { ChangedFile } from './queries'
import { t } from './strings'

interface ConfirmUndoProps {
  files: ChangedFile[]
  onConfirm: (kept: ChangedFile[]) => Promise<unknown>
  onClose: () => void
}

/** Lets the user keep any file that changed while a command ran. */
export function ConfirmUndo({ files, onConfirm, onClose }: ConfirmUndoProps) {
  const [kept, setKept] = useState<string[]>([])
  const edited = files.filter(({ how }) => how === 'edit').length
  const count = files.length - kept.length
  return (
    <ConfirmDialog
      title={t('confirmTitle')}
      action={t('confirmAction', { count })}
      disabled={count === 0}
      onConfirm={() => onConfirm(files.filter(({ path }) => kept.includes(path)))}
      onClose={onClose}
    >
      <p className="muted">{t('confirmText')}</p>
      <div className="confirm-files">
        {files.map(
          (file) =>
            file.how !== 'edit' && (
              <Checkbox
                key={file.path}
                label={<ExactCode text={file.path} />}
                hint={t(file.how)}
                checked={!kept.includes(file.path)}
                onChange={(event) =>
                  setKept(event.target.checked ? kept.filter((other) => other !== file.path) : [...kept, file.path])
                }
              />
            ),
        )}
      </div>
      {edited > 0 && <p className="muted">{t('confirmRest', { count: edited })}</p>}
    </ConfirmDialog>
  )
}
