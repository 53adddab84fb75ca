import { useState } from 'react'
import { ConfirmDialog } from '../../ui/Dialog'
import { showDialog } from '../../ui/dialogs'
import { Checkbox } from '../../ui/Field'
import { Fields } from './Fields'
import { updateService, adjustableFields, savedMethod, type Service } from './queries'
import { t } from './strings'
import { changedValues, type TypedValues } from './values'

/** Changes what needs no new sign-in. */
export const openSettingsDialog = (service: Service) =>
  showDialog((close) => <SettingsDialog service={service} onClose={close} />)

function SettingsDialog({ service, onClose }: { service: Service; onClose: () => void }) {
  const { name, title, saved } = service
  const [readOnly, setReadOnly] = useState<boolean>()
  const [typed, setTyped] = useState<TypedValues>({})
  const fields = adjustableFields(service)
  const method = savedMethod(service)
  const mayLackScopes = saved?.read_only && readOnly === false && saved.scopes.length > 0
  return (
    <ConfirmDialog
      title={t('settingsTitle', { title })}
      action={t('save')}
      onConfirm={() => updateService(name, { read_only: readOnly, values: changedValues(fields, typed, saved) })}
      onClose={onClose}
    >
      <Checkbox
        label={t('readOnly')}
        hint={t(method?.read_only ? 'onlyReads' : mayLackScopes ? 'mayLackScopes' : 'readOnlyHint')}
        disabled={method?.read_only}
        checked={readOnly ?? Boolean(saved?.read_only)}
        onChange={({ target }) => setReadOnly(target.checked)}
      />
      <Fields fields={fields} saved={saved} typed={typed} onChange={setTyped} />
    </ConfirmDialog>
  )
}
