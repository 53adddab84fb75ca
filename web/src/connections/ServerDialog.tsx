import { useQuery } from '@tanstack/react-query'
import { useState, type ChangeEvent } from 'react'
import { ConfirmDialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { Disclosure } from '../ui/Disclosure'
import { Checkbox, Segmented, TextArea, TextField } from '../ui/Field'
import { toastError } from '../ui/toast'
import { toDefinition, toForm, wordsOf, type Form } from './form'
import { Pairs } from './Pairs'
import { isUsable, saveServer, serversQuery, testServer, type Server } from './queries'
import { t } from './strings'

/** Adds a server, or edits the one given. */
export const openServerDialog = (workspace: string, server?: Server) =>
  showDialog((close) => <ServerDialog workspace={workspace} server={server} onClose={close} />)

const examples = {
  line: 'uvx mcp-server-time',
  url: 'https://example.com/mcp',
  grants: 'folder:/data/reports',
}

function ServerDialog({ workspace, server, onClose }: { workspace: string; server?: Server; onClose: () => void }) {
  const [typedName, setName] = useState(server?.name ?? '')
  const [form, setForm] = useState(() => toForm(server?.definition ?? {}))
  const [saving, setSaving] = useState(false)
  const change = (part: Partial<Form>) => setForm({ ...form, ...part })
  const text = (field: 'line' | 'url' | 'cwd' | 'grants' | 'clientId' | 'clientSecret' | 'port' | 'timeout') => ({
    label: t(field),
    value: form[field],
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => change({ [field]: target.value }),
  })
  const name = typedName.trim().replaceAll(/\s+/g, '-')
  const others = useQuery(serversQuery(workspace)).data
  const taken = !server && !saving && others?.some((other) => other.name === name)
  const command = form.kind === 'command'
  const words = wordsOf(form.line)
  const save = async () => {
    setSaving(true)
    const saved = await saveServer(workspace, name, toDefinition(form)).catch((error: unknown) => {
      setSaving(false)
      throw error
    })
    if (isUsable(saved)) testServer(workspace, name).catch(toastError)
  }
  return (
    <ConfirmDialog
      wide
      title={server ? t('editTitle', { name }) : t('addTitle')}
      action={t(form.disabled ? 'save' : 'saveAndTest')}
      disabled={!name || !others || taken || !(command ? words?.length : form.url.trim())}
      onConfirm={save}
      onClose={onClose}
    >
      <div className="field-with-button server-kind">
        <TextField
          autoFocus={!server}
          disabled={Boolean(server)}
          label={t('name')}
          error={taken ? t('taken') : undefined}
          value={typedName}
          onChange={({ target }) => setName(target.value)}
        />
        <Segmented
          label={t('kind')}
          value={form.kind}
          options={(['command', 'url'] as const).map((value) => ({ value, label: t(`kind_${value}`) }))}
          onChange={(kind) => change({ kind })}
        />
      </div>
      {command ? (
        <TextField
          autoFocus={Boolean(server)}
          className="mono"
          placeholder={examples.line}
          hint={t('lineHint')}
          error={words ? undefined : t('openQuote')}
          {...text('line')}
        />
      ) : (
        <TextField
          autoFocus={Boolean(server)}
          className="mono"
          placeholder={examples.url}
          hint={t('urlHint')}
          {...text('url')}
        />
      )}
      {command ? (
        <Pairs kind="env" pairs={form.env} onChange={(env) => change({ env })} />
      ) : (
        <Pairs kind="headers" pairs={form.headers} onChange={(headers) => change({ headers })} />
      )}
      <Disclosure
        line={t('advanced')}
        openAtFirst={Boolean(form.cwd || form.grants || form.unsandboxed || form.clientId || form.port || form.timeout)}
      >
        {command ? (
          <>
            <TextField className="mono" hint={t('cwdHint')} {...text('cwd')} />
            <TextArea
              rows={2}
              className="mono"
              spellCheck={false}
              placeholder={examples.grants}
              hint={t('grantsHint')}
              {...text('grants')}
            />
            <Checkbox
              label={t('unsandboxed')}
              hint={t('unsandboxedHint')}
              checked={form.unsandboxed}
              onChange={({ target }) => change({ unsandboxed: target.checked })}
            />
          </>
        ) : (
          <>
            <TextField className="mono" hint={t('clientIdHint')} {...text('clientId')} />
            <TextField className="mono" type="password" {...text('clientSecret')} />
            <TextField type="number" min={1} max={65535} hint={t('portHint')} {...text('port')} />
          </>
        )}
        <TextField type="number" min={1} max={3600} hint={t('timeoutHint')} {...text('timeout')} />
      </Disclosure>
    </ConfirmDialog>
  )
}
