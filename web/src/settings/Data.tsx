import { useMutation } from '@tanstack/react-query'
import { Download, Upload } from 'lucide-react'
import { api, data, download } from '../api/client'
import { useImport } from '../transfer/useImport'
import { Button } from '../ui/Button'
import { Card, Section, Setting } from '../ui/Section'
import { t } from './strings'

async function exportAll() {
  const content = await data(api.GET('/api/v1/export', { parseAs: 'blob' }))
  download(content, `ambit-${new Date().toLocaleDateString('sv')}.jsonl`)
}

export function Data() {
  const exporting = useMutation({ mutationFn: exportAll })
  const importing = useImport()
  return (
    <Section title={t('data')} hint={t('dataHint')}>
      <Card>
        <Setting label={t('export')} hint={t('exportHint')}>
          <Button icon={Download} busy={exporting.isPending} onClick={() => exporting.mutate()}>
            {t('export')}
          </Button>
        </Setting>
        <Setting label={t('import')} hint={t('importHint')}>
          <Button icon={Upload} busy={importing.busy} onClick={importing.choose}>
            {t('chooseFile')}
          </Button>
        </Setting>
      </Card>
      {importing.elements}
    </Section>
  )
}
