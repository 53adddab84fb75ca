import { FileArchive } from 'lucide-react'
import { useRef, useState } from 'react'
import { api, data } from '../api/client'
import { ApiError, hasCode } from '../api/error'
import { refresh } from '../api/queries'
import type { Schemas } from '../api/types'
import { readBase64 } from '../composer/attach'
import { Button } from '../ui/Button'
import { ConfirmDialog, Dialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { FileInput, TextField } from '../ui/Field'
import { Card } from '../ui/Section'
import { toast } from '../ui/toast'
import { Destination, type Place } from './Destination'
import { Problem } from './Problems'
import { t } from './strings'

/** What fits in a request. A larger archive is given by its path. */
const uploadLimitMB = 20

export const openImport = (workspace: string) =>
  showDialog((close) => <ImportDialog workspace={workspace} onClose={close} />)

function report({ names, left_out: leftOut }: Schemas['ImportedSkills']) {
  const title = t('imported', { count: names.length })
  if (leftOut.length === 0) return toast(title, { tone: 'success' })
  showDialog((close) => (
    <Dialog title={title} onClose={close}>
      <p className="muted">{t('leftOut')}</p>
      <Card>
        {leftOut.map((problem, index) => (
          <Problem key={index} problem={problem} />
        ))}
      </Card>
    </Dialog>
  ))
}

function ImportDialog({ workspace, onClose }: { workspace: string; onClose: () => void }) {
  const [source, setSource] = useState<File | string>('')
  const [scope, setScope] = useState<Place>('home')
  // The refusal that names what this very import would replace. Only then is replacing offered.
  const [clash, setClash] = useState<{ source: File | string; scope: Place }>()
  const replace = clash?.source === source && clash.scope === scope
  const picker = useRef<HTMLInputElement>(null)
  const file = source instanceof File ? source : undefined
  const path = source instanceof File ? source.name : source
  const run = async () => {
    if (file && file.size > uploadLimitMB << 20)
      throw new ApiError('too_large', '', 0, { name: path, limit_mb: uploadLimitMB })
    const body = { scope, replace, path: path.trim(), archive: file && (await readBase64(file)) }
    try {
      report(await data(api.POST('/api/v1/skills/import', { params: { query: { workspace } }, body })))
    } catch (error) {
      if (hasCode(error, 'exists')) setClash({ source, scope })
      throw error
    }
    await refresh('extensions')
  }
  return (
    <ConfirmDialog
      title={t('importSkills')}
      action={t(replace ? 'replace' : 'import')}
      danger={replace}
      disabled={!path.trim()}
      onConfirm={run}
      onClose={onClose}
    >
      <p className="muted">{t('importLead')}</p>
      <div className="field-with-button">
        <TextField
          autoFocus
          className="mono"
          label={t('importPath')}
          hint={t('importPathHint')}
          value={path}
          onChange={({ target }) => setSource(target.value)}
        />
        <Button icon={FileArchive} onClick={() => picker.current?.click()}>
          {t('chooseZip')}
        </Button>
      </div>
      <FileInput ref={picker} accept=".zip,.skill" onChoose={([chosen]) => chosen && setSource(chosen)} />
      <Destination workspace={workspace} value={scope} onChange={setScope} />
    </ConfirmDialog>
  )
}
