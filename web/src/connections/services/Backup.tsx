import { useState } from 'react'
import { api, data } from '../../api/client'
import { refresh } from '../../api/queries'
import { Button, CopyButton } from '../../ui/Button'
import { ConfirmDialog, Dialog, DialogActions } from '../../ui/Dialog'
import { showDialog } from '../../ui/dialogs'
import { Checkbox, TextField } from '../../ui/Field'
import { Callout, LossWarning } from '../../ui/States'
import { withVault } from '../../vault/withVault'
import { inService, type Service } from './queries'
import { t } from './strings'

export const openBackupDialog = (service: Service) =>
  showDialog((close) => <BackupDialog service={service} onClose={close} />)

/** The warning that a key has no backup. */
export function OnlyCopyWarning({ service }: { service: Service }) {
  const action = (
    <Button small variant="primary" onClick={() => openBackupDialog(service)}>
      {t('backUp')}
    </Button>
  )
  return (
    <Callout tone="danger" action={action}>
      {t('onlyCopy')}
    </Callout>
  )
}

interface KeyLossProps {
  service: Service
  discard: boolean
  onDiscard: (discard: boolean) => void
}

/** Names the key that is about to be deleted, and has the user agree to that. */
export function KeyLossWarning({ service, discard, onDiscard }: KeyLossProps) {
  const { account = '', only_copy: onlyCopy } = service.saved ?? {}
  return (
    <>
      <LossWarning>{t('losesKey', { account })}</LossWarning>
      {onlyCopy && <OnlyCopyWarning service={service} />}
      <Checkbox
        label={t(onlyCopy ? 'discard' : 'discardCopy')}
        checked={discard}
        onChange={({ target }) => onDiscard(target.checked)}
      />
    </>
  )
}

function BackupDialog({ service: { name, title }, onClose }: { service: Service; onClose: () => void }) {
  const [passphrase, setPassphrase] = useState('')
  const [repeated, setRepeated] = useState('')
  const [path, setPath] = useState('')
  const save = async () => {
    const body = { passphrase, path: path.trim() }
    const backup = await withVault(() =>
      data(api.POST('/api/v1/connections/{name}/backup', { ...inService(name), body })),
    )
    await refresh('connections')
    showDialog((close) => <BackedUp path={backup.path} onClose={close} />)
  }
  return (
    <ConfirmDialog
      title={t('backUpTitle', { title })}
      action={t('writeBackup')}
      disabled={!passphrase || passphrase !== repeated}
      onConfirm={save}
      onClose={onClose}
    >
      <p className="muted">{t('backUpText')}</p>
      <TextField
        autoFocus
        type="password"
        label={t('passphrase')}
        hint={t('passphraseHint')}
        value={passphrase}
        onChange={({ target }) => setPassphrase(target.value)}
      />
      <TextField
        type="password"
        label={t('repeat')}
        error={passphrase.startsWith(repeated) ? undefined : t('mismatch')}
        value={repeated}
        onChange={({ target }) => setRepeated(target.value)}
      />
      <TextField
        className="mono"
        label={t('optional', { label: t('file') })}
        hint={t('fileHint')}
        value={path}
        onChange={({ target }) => setPath(target.value)}
      />
    </ConfirmDialog>
  )
}

function BackedUp({ path, onClose }: { path: string; onClose: () => void }) {
  return (
    <Dialog title={t('backedUp')} onClose={onClose}>
      <div className="setup-copy">
        <pre className="grow">{path}</pre>
        <CopyButton text={path} />
      </div>
      <p className="muted">{t('backedUpText')}</p>
      <DialogActions>
        <Button autoFocus variant="primary" onClick={onClose}>
          {t('done')}
        </Button>
      </DialogActions>
    </Dialog>
  )
}
