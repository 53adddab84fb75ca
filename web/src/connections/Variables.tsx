import { KeyRound } from 'lucide-react'
import { useState } from 'react'
import { api } from '../api/client'
import { byName } from '../extensions/queries'
import { Button } from '../ui/Button'
import { ConfirmDialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { TextField } from '../ui/Field'
import { Badge } from '../ui/States'
import { changeServer, isUsable, type ServerProps } from './queries'
import { t } from './strings'

/** Where each ${NAME} of a server's definition gets its value. */
export function Variables({ workspace, server }: ServerProps) {
  return server.variables.map(({ name, source }) => (
    <div key={name} className="setting-label server-variable">
      <KeyRound />
      <code>{name}</code>
      <Badge tone={source === 'missing' ? 'warning' : 'neutral'}>{t(`source_${source}`)}</Badge>
      {isUsable(server) && (
        <Button
          small
          variant="ghost"
          aria-label={t('setNamed', { name })}
          onClick={() =>
            showDialog((close) => (
              <ValueDialog
                workspace={workspace}
                server={server}
                name={name}
                saved={source === 'vault'}
                onClose={close}
              />
            ))
          }
        >
          {t(source === 'vault' ? 'change' : 'set')}
        </Button>
      )}
    </div>
  ))
}

function ValueDialog({
  workspace,
  server,
  name,
  saved,
  onClose,
}: ServerProps & { name: string; saved: boolean; onClose: () => void }) {
  const [value, setValue] = useState('')
  const empty = !value.trim()
  const save = () =>
    changeServer(() =>
      api.PUT('/api/v1/mcp/servers/{name}/secret', { ...byName(workspace, server.name), body: { name, value } }),
    )
  return (
    <ConfirmDialog
      title={t('setNamed', { name })}
      action={t(saved && empty ? 'forget' : 'save')}
      disabled={empty && !saved}
      onConfirm={save}
      onClose={onClose}
    >
      <TextField
        autoFocus
        type="password"
        label={t('value')}
        hint={t('valueHint', { name: server.name })}
        value={value}
        onChange={({ target }) => setValue(target.value)}
      />
    </ConfirmDialog>
  )
}
