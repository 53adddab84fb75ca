import { Plus, X } from 'lucide-react'
import { useState } from 'react'
import { api } from '../api/client'
import { applyChange, useChange } from '../api/useChange'
import { Button, IconButton } from '../ui/Button'
import { ConfirmDialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { ExactCode } from '../ui/ExactText'
import { SelectField, TextField } from '../ui/Field'
import { Setting } from '../ui/Section'
import { Callout } from '../ui/States'
import { t } from './permissionStrings'

const examples = {
  port: '5432',
  env: 'DATABASE_URL',
  file: '.env',
  folder: '/data/fixtures',
  'write-dir': '../frontend',
  'folder-rw': '/data/out',
  socket: '/run/postgresql/.s.PGSQL.5432',
}
type Kind = keyof typeof examples

/** A folder's sandbox profile: the single things that are opened to its commands. */
export function Grants({ workspace, grants }: { workspace: string; grants: string[] }) {
  const remove = useChange(
    (grant: string) => api.DELETE('/api/v1/workspaces/grants', { params: { query: { workspace, grant } } }),
    ['workspaces'],
  )
  const list = (
    <ul className="plain-list grant-list">
      {grants.map((grant) => (
        <li key={grant}>
          <ExactCode text={grant} />
          <IconButton small icon={X} label={t('revokeNamed', { name: grant })} onClick={() => remove.mutate(grant)} />
        </li>
      ))}
    </ul>
  )
  return (
    <Setting
      label={t('profile')}
      hint={
        <>
          {t('profileHint')}
          {grants.length > 0 && list}
        </>
      }
    >
      <Button icon={Plus} onClick={() => showDialog((close) => <GrantDialog workspace={workspace} onClose={close} />)}>
        {t('addGrant')}
      </Button>
    </Setting>
  )
}

function GrantDialog({ workspace, onClose }: { workspace: string; onClose: () => void }) {
  const [kind, setKind] = useState<Kind>('port')
  const [value, setValue] = useState('')
  // A grant that Ambit offered may be pasted whole, with its kind.
  const type = (text: string) => {
    const pasted = Object.keys(examples).find((name) => text.trimStart().startsWith(`${name}:`)) as Kind | undefined
    if (pasted) setKind(pasted)
    setValue(pasted ? text.slice(text.indexOf(':') + 1) : text)
  }
  const save = () =>
    applyChange(
      api.POST('/api/v1/workspaces/grants', {
        params: { query: { workspace } },
        body: { grant: `${kind}:${value.trim()}` },
      }),
      'workspaces',
    )
  return (
    <ConfirmDialog
      title={t('grantTitle')}
      action={t('grant')}
      disabled={!value.trim()}
      onConfirm={save}
      onClose={onClose}
    >
      <SelectField label={t('grantKind')} value={kind} onChange={(event) => setKind(event.target.value as Kind)}>
        {(Object.keys(examples) as Kind[]).map((name) => (
          <option key={name} value={name}>
            {t(`kind.${name}`)}
          </option>
        ))}
      </SelectField>
      <TextField
        className="mono"
        label={t(`value.${kind}`)}
        placeholder={examples[kind]}
        value={value}
        onChange={(event) => type(event.target.value)}
      />
      <Callout tone={kind === 'socket' || kind === 'folder-rw' ? 'warning' : 'neutral'}>{t(`opens.${kind}`)}</Callout>
    </ConfirmDialog>
  )
}
