import './transfer.css'
import { useMutation } from '@tanstack/react-query'
import { useRef, useState } from 'react'
import { api, data } from '../api/client'
import { refresh } from '../api/queries'
import type { Schemas } from '../api/types'
import { ConfirmDialog } from '../ui/Dialog'
import { ExactCode, ExactText } from '../ui/ExactText'
import { Checkbox, FileInput } from '../ui/Field'
import { Badge, ErrorNote } from '../ui/States'
import { toast } from '../ui/toast'
import { t } from './strings'

type Report = Schemas['ImportReport']
type Item = Schemas['ImportItem']
type OnImported = (report: Report) => Promise<void>

const importFile = (file: File, query: { dry_run?: boolean; permissions?: boolean }) =>
  data(
    api.POST('/api/v1/import', {
      params: { query },
      body: file,
      bodySerializer: () => file,
      headers: { 'Content-Type': 'application/x-ndjson' },
    }),
  )

/** `choose` asks for an export, which is previewed and then imported. `elements` must be on the page. */
export function useImport(onImported?: OnImported) {
  const picker = useRef<HTMLInputElement>(null)
  const check = useMutation({ mutationFn: (file: File) => importFile(file, { dry_run: true }), meta: { inline: true } })
  const elements = (
    <>
      <FileInput ref={picker} onChoose={([chosen]) => chosen && check.mutate(chosen)} />
      <ErrorNote error={check.error} />
      {check.data && (
        <ImportDialog file={check.variables} report={check.data} onImported={onImported} onClose={check.reset} />
      )}
    </>
  )
  return { choose: () => picker.current?.click(), busy: check.isPending, elements }
}

interface DialogProps {
  file: File
  report: Report
  onImported: OnImported | undefined
  onClose: () => void
}

/** What a file would add. Whatever would let Ambit do more is listed whole, and left out unless the user asks for it. */
function ImportDialog({ file, report, onImported, onClose }: DialogProps) {
  const [permissions, setPermissions] = useState(false)
  const confirm = async () => {
    const done = await importFile(file, { permissions })
    await refresh()
    toast(t('imported', { count: done.conversations }))
    await onImported?.(done)
  }
  return (
    <ConfirmDialog
      wide
      title={t('title', { name: file.name })}
      action={t('import')}
      onConfirm={confirm}
      onClose={onClose}
    >
      <ul className="import-summary">
        <li>{t('conversations', { count: report.conversations })}</li>
        {(['existing', 'goals', 'automations', 'prices'] as const).map(
          (key) => report[key] > 0 && <li key={key}>{t(key, { count: report[key] })}</li>,
        )}
      </ul>
      <Items
        title={t('added', { total: report.added.length })}
        hint={report.added.some(({ kind }) => kind === 'hooks') ? t('hooksWait') : ''}
        items={report.added}
      />
      {report.permissions.length > 0 && (
        <>
          <Checkbox
            label={t('permissions')}
            hint={t('permissionsHint')}
            checked={permissions}
            onChange={(event) => setPermissions(event.target.checked)}
          />
          <ul className="plain-list import-items">
            {report.permissions.map(({ kind, workspace, what }, index) => (
              <li key={index}>
                <span>
                  <Badge>{t(`kind.${kind}`)}</Badge>
                </span>
                <span>
                  <ExactCode text={what} />
                  {workspace && (
                    <span className="check-hint">
                      <ExactText text={workspace} />
                    </span>
                  )}
                </span>
              </li>
            ))}
          </ul>
        </>
      )}
      <Items title={t('signIn')} items={report.sign_in} />
      <Items title={t('kept')} items={report.kept} />
      <Items title={t('leftOut')} hint={t('leftOutHint')} items={report.left_out} />
    </ConfirmDialog>
  )
}

function Items({ title, hint, items }: { title: string; hint?: string; items: Item[] }) {
  if (items.length === 0) return null
  return (
    <>
      <p>
        {title}
        {hint && <span className="check-hint">{hint}</span>}
      </p>
      <ul className="plain-list import-items" aria-label={title}>
        {items.map(({ kind, name }, index) => (
          <li key={index}>
            <span>
              <Badge>{t(`kind.${kind}`)}</Badge>
            </span>
            <span>
              <ExactText text={name} />
            </span>
          </li>
        ))}
      </ul>
    </>
  )
}
