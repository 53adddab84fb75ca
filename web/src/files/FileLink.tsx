import './links.css'
import { use, type ReactNode } from 'react'
import { api, data, download } from '../api/client'
import { baseName } from '../i18n/format'
import { toastError } from '../ui/toast'
import { AnswersOf, useNamedFile } from './named'
import { openFile } from './panelState'
import type { Reference } from './references'
import { t } from './strings'

async function save(id: string, path: string) {
  const params = { path: { id }, query: { path } }
  const content = await data(api.GET('/api/v1/conversations/{id}/files/download', { params, parseAs: 'blob' }))
  download(content, baseName(path))
}

/** Opens a file in the side panel, or downloads one of a scratch folder. Unless that file exists, it is only its children. */
export function FileLink({ to, children }: { to: Reference; children: ReactNode }) {
  const { conversation, workspace, scratch } = use(AnswersOf)
  const file = useNamedFile(to.name)
  if (!file || !(workspace || (scratch && !/^[/$]/.test(file.path)))) return children
  // The file has no address, and a button would not wrap with the text around it.
  return (
    <span
      className="file-link"
      role="link"
      tabIndex={0}
      title={scratch ? t('downloadNamed', { name: file.path }) : file.path}
      onClick={({ currentTarget }) =>
        scratch
          ? void save(conversation, file.path).catch(toastError)
          : openFile(workspace, file.path, currentTarget, to.lines)
      }
      onKeyDown={(event) => {
        if (event.key !== 'Enter') return
        event.preventDefault()
        event.currentTarget.click()
      }}
    >
      {children}
    </span>
  )
}
