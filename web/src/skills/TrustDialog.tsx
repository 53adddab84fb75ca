import './skills.css'
import { useQuery } from '@tanstack/react-query'
import { useState } from 'react'
import { serversQuery } from '../connections/queries'
import { Warnings } from '../connections/Warnings'
import { runnablesQuery } from '../extensions/queries'
import { Runnable } from '../extensions/Runnable'
import { Button } from '../ui/Button'
import { Dialog, DialogActions } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { QueryCard } from '../ui/Section'
import { t } from './strings'

export const openTrust = (workspace: string) =>
  showDialog((close) => <TrustDialog workspace={workspace} onClose={close} />)

function TrustDialog({ workspace, onClose }: { workspace: string; onClose: () => void }) {
  const runnables = useQuery(runnablesQuery(workspace))
  const servers = useQuery(serversQuery(workspace)).data
  // What is answered here stays in its place, so that no other button moves under the pointer.
  const [settled] = useState(() => runnables.data?.filter(({ standing }) => standing !== 'new').map(({ hash }) => hash))
  return (
    <Dialog wide title={t('trustTitle')} onClose={onClose}>
      <p className="muted dialog-lead" tabIndex={-1} ref={holdFocus}>
        {t('trustLead')}
      </p>
      <QueryCard query={runnables} only={({ hash }) => !settled?.includes(hash)} empty={t('nothingWaits')}>
        {(runnable, place) => (
          <Runnable key={[runnable.path, runnable.name, place].join()} workspace={workspace} runnable={runnable}>
            <Warnings server={servers?.find(({ hash }) => hash === runnable.hash)} />
          </Runnable>
        )}
      </QueryCard>
      <DialogActions>
        <Button onClick={onClose}>{t('done')}</Button>
      </DialogActions>
    </Dialog>
  )
}

/** Keeps the first focus off the buttons, where a stray key would answer. */
const holdFocus = (lead: HTMLElement | null) => lead?.focus()
