import { useQuery } from '@tanstack/react-query'
import { Binary, File, FileLock, FileX, Paperclip, type LucideIcon } from 'lucide-react'
import { ApiError, type ErrorCode } from '../api/error'
import { formatBytes } from '../i18n/format'
import { IconButton } from '../ui/Button'
import { Callout, EmptyState, ErrorState, Loading } from '../ui/States'
import type { AddToContext } from './context'
import { Detail } from './Detail'
import { previewQuery, type FilePreview } from './queries'
import { t } from './strings'
import { TextPreview } from './TextPreview'

interface PreviewProps {
  workspace: string
  path: string
  onAdd: AddToContext
  onBack: () => void
}

/** Refusals that are facts about the file, which trying again would not change. */
const refusals: Partial<Record<ErrorCode, { icon: LucideIcon; title: 'secret' | 'gone' | 'outside' }>> = {
  sensitive_file: { icon: FileLock, title: 'secret' },

  not_found: { icon: FileX, title: 'gone' },
  outside_workspace: { icon: FileLock, title: 'outside' },
}

/** The start of a file must not pass for all of it, so one that is shown in part goes by its path. */
const asShown = (path: string, { text, image, truncated }: FilePreview) =>
  truncated ? { path } : { name: path, text, ...image }

export function Preview({ workspace, path, onAdd, onBack }: PreviewProps) {
  const { data, error, refetch } = useQuery(previewQuery(workspace, path))
  const file = error ? undefined : data
  const refusal = error instanceof ApiError && refusals[error.code]
  const actions = file && (
    <>
      <span className="small muted detail-size">{formatBytes(file.size)}</span>
      {file.kind !== 'binary' && (
        <IconButton icon={Paperclip} label={t('add')} onClick={() => onAdd(asShown(path, file))} />
      )}
    </>
  )
  return (
    <Detail title={path} actions={actions} onBack={onBack}>
      {() => {
        if (refusal)
          return (
            <EmptyState icon={refusal.icon} title={t(refusal.title)}>
              {t(`${refusal.title}Hint`)}
            </EmptyState>
          )
        if (error) return <ErrorState error={error} onRetry={refetch} />
        return file ? <Content path={path} file={file} onAdd={onAdd} /> : <Loading />
      }}
    </Detail>
  )
}

function Content({ path, file, onAdd }: { path: string; file: FilePreview; onAdd: AddToContext }) {
  if (file.image) {
    return (
      <div className="preview-image">
        <img alt={path} src={`data:${file.image.media_type};base64,${file.image.data}`} />
      </div>
    )
  }
  if (file.kind !== 'text')
    return (
      <EmptyState icon={Binary} title={t('binary')}>
        {t('binaryHint')}
      </EmptyState>
    )
  if (!file.text) return <EmptyState icon={File} title={t('emptyFile')} />
  return (
    <>
      {file.truncated && <Callout tone="warning">{t('truncated', { size: formatBytes(file.size) })}</Callout>}
      <TextPreview path={path} text={file.text} whole={asShown(path, file)} onAdd={onAdd} />
    </>
  )
}
