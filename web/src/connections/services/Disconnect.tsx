import { useState } from 'react'
import { api, data } from '../../api/client'
import { refresh } from '../../api/queries'
import type { Msg } from '../../api/types'
import { sentence } from '../../i18n/messages'
import { Button } from '../../ui/Button'
import { ConfirmDialog, Dialog, DialogActions } from '../../ui/Dialog'
import { showDialog } from '../../ui/dialogs'
import { Checkbox } from '../../ui/Field'
import { OutsideLink } from '../../ui/OutsideLink'
import { Callout } from '../../ui/States'
import { withVault } from '../../vault/withVault'
import { KeyLossWarning } from './Backup'
import { savedMethod, useLatestService, type Service } from './queries'
import { t } from './strings'

export const openDisconnectDialog = (service: Service) =>
  showDialog((close) => <DisconnectDialog service={service} onClose={close} />)

function DisconnectDialog({ service, onClose }: { service: Service; onClose: () => void }) {
  const { name, title, saved } = service
  // The key can be backed up from within this dialog.
  const onlyCopy = useLatestService(service).saved?.only_copy
  const [keep, setKeep] = useState(false)
  const [discard, setDiscard] = useState(false)
  const method = savedMethod(service)
  const pasted = method?.fields.some((field) => field.name === 'token')
  const disconnect = async () => {
    const params = { path: { name }, query: { keep_token: keep, discard } }
    const { unrevoked_msg: why } = await withVault(() => data(api.DELETE('/api/v1/connections/{name}', { params })))
    await refresh('connections')
    if (why) showDialog((close) => <Unrevoked service={service} why={why} onClose={close} />)
  }
  const deletes = saved?.can_back_up ? 'deletesKey' : 'deletesSettings'
  return (
    <ConfirmDialog
      danger
      title={t('disconnectTitle', { title })}
      action={t('disconnect')}
      disabled={onlyCopy && !discard}
      onConfirm={disconnect}
      onClose={onClose}
    >
      <p className="muted">
        {t(pasted || method?.flow !== 'given' ? 'revokes' : deletes, { title })} {t('orSwitchOff')}
      </p>
      {pasted && (
        <Checkbox
          label={t('keepToken')}
          hint={t('keepTokenHint')}
          checked={keep}
          onChange={({ target }) => setKeep(target.checked)}
        />
      )}
      {onlyCopy && <KeyLossWarning service={service} discard={discard} onDiscard={setDiscard} />}
    </ConfirmDialog>
  )
}

function Unrevoked({ service: { title, saved }, why, onClose }: { service: Service; why: Msg; onClose: () => void }) {
  return (
    <Dialog title={t('unrevokedTitle')} onClose={onClose}>
      <p>
        {t('unrevokedText', { title })} {saved?.revoke_at && <OutsideLink url={saved.revoke_at} />}
      </p>
      <Callout tone="warning">{sentence(why)}</Callout>
      <DialogActions>
        <Button onClick={onClose}>{t('done')}</Button>
      </DialogActions>
    </Dialog>
  )
}
