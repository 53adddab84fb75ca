import { useQuery } from '@tanstack/react-query'
import { Binary, File, FileLock, FileX, Paperclip, type LucideIcon } from 'lucide-react'
import { lazy, Suspense, useState } from 'react'
import { ApiError, type ErrorCode } from '../api/error'
import { formatBytes } from '../i18n/format'
import { IconButton } from '../ui/Button'
import { Segmented } from '../ui/Field'
import { Callout, EmptyState, ErrorState, Loading } from '../ui/States'
import type { AddToContext } from './context'
import { Detail } from './Detail'
import { HtmlPreview } from './HtmlPreview'
import { ImagePreview } from './ImagePreview'
import { isSvg } from './images'
import { PdfPreview } from './PdfPreview'
import { previewQuery, type FilePreview, type Place } from './queries'
import type { Lines } from './references'
import { t } from './strings'
import { TextPreview } from './TextPreview'

const TablePreview = lazy(async () => ({ default: (await import('./TablePreview')).TablePreview }))

interface PreviewProps {
  place: Place
  path: string
  /** The lines to go to. */
  lines?: Lines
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
const asShown = (path: string, { kind, text, image, truncated }: FilePreview) =>
  truncated || kind === 'pdf' ? { path } : { name: path, text, ...image }

/** Only a file of the workspace can go by its path. */
const canAdd = ({ kind, path, truncated }: FilePreview) =>
  kind !== 'binary' && !(/^([/$]|[A-Za-z]:\/)/.test(path) && (truncated || kind === 'pdf'))

/** How a file that has a source or a text can also be shown. */
function viewOf({ kind, path, text }: FilePreview) {
  if (kind === 'pdf') return 'pages'
  if (!text) return undefined
  if (/\.[ct]sv$/i.test(path)) return 'table'
  if (/\.html?$/i.test(path)) return 'webPage'
  return isSvg(path) ? 'image' : undefined
}

export function Preview({ place, path, lines, onAdd, onBack }: PreviewProps) {
  const { data, dataUpdatedAt, error, refetch } = useQuery(previewQuery(place, path))
  const [asSource, setAsSource] = useState(lines !== undefined)
  const file = error ? undefined : data
  const refusal = error instanceof ApiError && refusals[error.code]
  const actions = file && (
    <>
      <span className="small muted detail-size">{formatBytes(file.size)}</span>
      {canAdd(file) && <IconButton icon={Paperclip} label={t('add')} onClick={() => onAdd(asShown(path, file))} />}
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
        if (!file) return <Loading />
        const view = viewOf(file)
        return (
          <>
            {view && (
              <div className="preview-views">
                <Segmented
                  label={t('view')}
                  value={asSource ? 'source' : view}
                  options={[
                    { value: view, label: t(view) },
                    { value: 'source', label: t(view === 'pages' ? 'text' : 'source') },
                  ]}
                  onChange={(chosen) => setAsSource(chosen === 'source')}
                />
              </div>
            )}
            {file.truncated && <Callout tone="warning">{t('truncated', { size: formatBytes(file.size) })}</Callout>}
            <Suspense fallback={<Loading />}>
              <Content
                place={place}
                path={path}
                lines={lines}
                file={file}
                readAt={dataUpdatedAt}
                asSource={asSource}
                onAdd={onAdd}
              />
            </Suspense>
          </>
        )
      }}
    </Detail>
  )
}

type ContentProps = Omit<PreviewProps, 'onBack'> & { file: FilePreview; readAt: number; asSource: boolean }

function Content({ place, path, lines, file, readAt, asSource, onAdd }: ContentProps) {
  if (file.kind === 'pdf') return <PdfPreview place={place} file={file} asText={asSource} />
  const view = asSource ? undefined : viewOf(file)
  if (file.image || view === 'image') return <ImagePreview file={file} />
  if (view === 'table') return <TablePreview file={file} />
  if (view === 'webPage') return <HtmlPreview place={place} file={file} readAt={readAt} />
  if (file.kind !== 'text')
    return (
      <EmptyState icon={Binary} title={t('binary')}>
        {t('binaryHint')}
      </EmptyState>
    )
  if (!file.text) return <EmptyState icon={File} title={t('emptyFile')} />
  return <TextPreview path={path} text={file.text} sought={lines} whole={asShown(path, file)} onAdd={onAdd} />
}
