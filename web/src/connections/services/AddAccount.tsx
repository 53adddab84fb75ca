import { useState } from 'react'
import { ConfirmDialog } from '../../ui/Dialog'
import { showDialog } from '../../ui/dialogs'
import { TextField } from '../../ui/Field'
import { openConnectDialog } from './ConnectDialog'
import { knownServices, type Service } from './queries'
import { t } from './strings'

export const openAddAccountDialog = (service: Service) =>
  showDialog((close) => <AddAccountDialog service={service} onClose={close} />)

/** Asks for the name of a further account, and goes on to its sign-in. */
function AddAccountDialog({ service, onClose }: { service: Service; onClose: () => void }) {
  const [typed, setTyped] = useState('')
  const label = typed.trim().toLowerCase()
  const name = `${service.name}:${label}`
  const taken = label === 'default' || knownServices().some((one) => one.name === name)
  const malformed = !/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,29}$/u.test(label)
  const goOn = () => {
    const { about, methods, tools } = service
    const title = `${service.title} (${label})`
    openConnectDialog({ name, title, about, methods, tools, triggers: [], state: 'not_connected' })
    return Promise.resolve()
  }
  return (
    <ConfirmDialog
      title={t('addAccount')}
      action={t('continue')}
      disabled={taken || malformed}
      onConfirm={goOn}
      onClose={onClose}
    >
      <TextField
        autoFocus
        label={t('accountName')}
        hint={t('accountNameHint')}
        error={taken ? t('accountNameTaken') : label && malformed ? t('accountNameMalformed') : undefined}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
    </ConfirmDialog>
  )
}
