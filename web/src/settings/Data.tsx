import { useMutation } from '@tanstack/react-query'
import { Download, Upload } from 'lucide-react'
import { useRef, useState } from 'react'
import { api, data, download } from '../api/client'
import { refresh } from '../api/queries'
import type { Schemas } from '../api/types'
import { Button } from '../ui/Button'
import { ConfirmDialog } from '../ui/Dialog'
import { ExactCode, ExactText } from '../ui/ExactText'
import { Checkbox, FileInput } from '../ui/Field'
import { Card, Section, Setting } from '../ui/Section'
import { Badge, ErrorNote } from '../ui/States'
import { toast } from '../ui/toast'
import { t } from './strings'

async function exportAll() {
  const content = await data(api.GET('/api/v1/export', { parseAs: 'blob' }))
  download(content, `ambit-${new Date().toLocaleDateString('sv')}.jsonl`)
}

const importFile = (file: File, query: { dry_run?: boolean; permissions?: boolean }) =>
  data(
    api.POST('/api/v1/import', {
      params: { query },
      body: file,
      bodySerializer: () => file,
      headers: { 'Content-Type': 'application/x-ndjson' },
    }),
  )

export function Data() {
  const picker = useRef<HTMLInputElement>(null)
  const exporting = useMutation({ mutationFn: exportAll })
  const check = useMutation({ mutationFn: (file: File) => importFile(file, { dry_run: true }), meta: { inline: true } })
  return (
    <Section title={t('data')} hint={t('dataHint')}>
      <Card>
        <Setting label={t('export')} hint={t('exportHint')}>
          <Button icon={Download} busy={exporting.isPending} onClick={() => exporting.mutate()}>
            {t('export')}
          </Button>
        </Setting>
        <Setting label={t('import')} hint={t('importHint')}>
          <Button icon={Upload} busy={check.isPending} onClick={() => picker.current?.click()}>
            {t('chooseFile')}
          </Button>
        </Setting>
      </Card>
      <FileInput ref={picker} onChoose={([chosen]) => chosen && check.mutate(chosen)} />
      <ErrorNote error={check.error} />
      {check.data && <ImportDialog file={check.variables} report={check.data} onClose={check.reset} />}
    </Section>
  )
}

/** What a file would add. Whatever would let Ambit do more is listed whole, and left out unless the user asks for it. */
function ImportDialog({ file, report, onClose }: { file: File; report: Schemas['ImportReport']; onClose: () => void }) {
  const [permissions, setPermissions] = useState(false)
  const confirm = async () => {
    const { conversations } = await importFile(file, { permissions })
    await refresh()
    toast(t('imported', { count: conversations }))
  }
  return (
    <ConfirmDialog
      title={t('importTitle', { name: file.name })}
      action={t('import')}
      onConfirm={confirm}
      onClose={onClose}
    >
      <ul className="import-summary">
        <li>{t('newConversations', { count: report.conversations })}</li>
        {report.existing > 0 && <li>{t('existing', { count: report.existing })}</li>}
        {report.prices > 0 && <li>{t('newPrices', { count: report.prices })}</li>}
      </ul>
      {report.permissions.length > 0 && (
        <>
          <Checkbox
            label={t('permissions')}
            hint={t('permissionsHint')}
            checked={permissions}
            onChange={(event) => setPermissions(event.target.checked)}
          />
          <ul className="plain-list import-permissions">
            {report.permissions.map(({ kind, workspace, what }, index) => (
              <li key={index}>
                <span>
                  <Badge>{t(`permission.${kind}`)}</Badge>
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
    </ConfirmDialog>
  )
}
