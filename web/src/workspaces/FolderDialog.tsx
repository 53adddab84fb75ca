import { useState } from 'react'
import { queryClient } from '../api/queries'
import { workspacesQuery } from '../api/resources'
import { Button } from '../ui/Button'
import { Dialog } from '../ui/Dialog'
import { FolderPicker } from './FolderPicker'
import { t } from './strings'
import { TrustReview } from './TrustReview'

interface FolderDialogProps {
  /** Goes straight to the review of this folder. */
  workspace?: string
  /** Gets the folder, whether or not the user went on to trust it. */
  onPick?: (path: string) => void
  onClose: () => void
}

/** Picks a folder and, unless it is trusted already, offers to trust it. */
export function FolderDialog({ workspace, onPick, onClose }: FolderDialogProps) {
  const [path, setPath] = useState(workspace)
  const finish = (picked: string) => {
    onPick?.(picked)
    onClose()
  }
  const pick = (picked: string) => {
    const trusted = queryClient.getQueryData(workspacesQuery.queryKey)?.some((known) => known.path === picked)
    if (trusted) finish(picked)
    else setPath(picked)
  }
  return (
    <Dialog wide title={t(path ? 'trustTitle' : 'folderTitle')} onClose={onClose}>
      {path ? (
        <TrustReview workspace={path} onDone={finish}>
          <Button onClick={() => finish(path)}>{t('notNow')}</Button>
        </TrustReview>
      ) : (
        <FolderPicker onPick={pick}>
          <Button onClick={onClose}>{t('cancel')}</Button>
        </FolderPicker>
      )}
    </Dialog>
  )
}
