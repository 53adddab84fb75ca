import { useMutation } from '@tanstack/react-query'
import { Trash2 } from 'lucide-react'
import { api } from '../api/client'
import { apiError, hasCode } from '../api/error'
import type { Schemas } from '../api/types'
import { applyChange } from '../api/useChange'
import { errorText } from '../i18n/errors'
import { formatCompact, formatSize } from '../i18n/format'
import { sentence } from '../i18n/messages'
import { Button, IconButton } from '../ui/Button'
import { confirmLoss } from '../ui/Dialog'
import { Setting } from '../ui/Section'
import { Badge } from '../ui/States'
import type { ListedModel } from './models'
import type { Runtime } from './queries'
import { t } from './strings'

export const failureText = (error: unknown) => (hasCode(error, 'open_elsewhere') ? t('elsewhere') : errorText(error))

interface RowProps {
  item: ListedModel
  runtime: Runtime
  isDefault: boolean
  chooseLabel: string
  /** Absent while the runtime cannot run anything. */
  onChoose?: () => Promise<unknown>
}

interface Step {
  label: string
  take?: () => Promise<unknown>
  primary?: boolean
}

/** The one thing to do next. It is always the same button, which so keeps the focus from download to use. */
function nextStep({
  item: { name, entry, download, model },
  runtime,
  isDefault,
  chooseLabel,
  onChoose,
}: RowProps): Step {
  if (model) {
    // llama.cpp can page a model that is too large, slowly. A browser cannot.
    const usable = !model.problem && !isDefault && (model.fits || runtime === 'local')
    return { label: chooseLabel, take: usable ? onChoose : undefined, primary: usable }
  }
  if (download?.state === 'downloading' || download?.state === 'verifying') {
    const params = { path: { name } }
    return {
      label: t('pause'),
      take: () => applyChange(api.DELETE('/api/v1/device/downloads/{name}', { params }), 'device'),
    }
  }
  const take = () => applyChange(api.POST('/api/v1/device/downloads', { body: { model: name } }), 'device')
  if (download) return { label: t(download.received > 0 ? 'resume' : 'retry'), take }
  return { label: t('download'), take: entry?.fits ? take : undefined, primary: entry?.recommended }
}

export function ModelRow(props: RowProps) {
  const { item, runtime, isDefault } = props
  const { entry, download, model } = item
  const name = entry?.title ?? item.name
  const { label, take, primary } = nextStep(props)
  const step = useMutation({ mutationFn: async () => take?.(), meta: { inline: true } })
  const failure = step.error ?? (download?.error && apiError(download.error))
  const size = model?.size ?? download?.size ?? entry?.size
  const facts = [
    size && formatSize(size),
    entry?.licence ?? model?.licence,
    model?.context_window && t('context', { size: formatCompact(model.context_window) }),
    !entry && (model?.repo ?? download?.repo ?? model?.path),
  ]
  const ownFile = model && !model.repo
  const remove = () =>
    applyChange(
      api.DELETE('/api/v1/device/models/{name}', { params: { path: { name: item.name } } }),
      'device',
      'providers',
    )
  const confirm = () =>
    confirmLoss(
      { title: t('removeTitle', { name }), text: t(ownFile ? 'removeFile' : 'removeDownload'), action: t('remove') },
      remove,
    )
  return (
    <Setting
      label={
        <>
          {name}
          {isDefault && <Badge tone="accent">{t('default')}</Badge>}
          {entry?.recommended && !isDefault && <Badge tone="success">{t('recommended')}</Badge>}
          {(model ?? entry)?.fits === false && !model?.problem && <Badge>{t(`tooLarge_${runtime}`)}</Badge>}
        </>
      }
      hint={
        <>
          {facts.filter(Boolean).join(' · ')}
          {download && <Progress name={name} download={download} />}
          {model?.problem && <p className="field-error">{sentence(model.problem_msg)}</p>}
          {failure && (
            <p className="field-error" role="alert">
              {failureText(failure)}
            </p>
          )}
        </>
      }
    >
      {(model || download) && <IconButton icon={Trash2} label={t('removeNamed', { name })} onClick={confirm} />}
      <Button
        variant={primary && take ? 'primary' : 'secondary'}
        aria-label={`${label}: ${name}`}
        aria-disabled={!take}
        busy={step.isPending}
        onClick={() => take && step.mutate()}
      >
        {label}
      </Button>
    </Setting>
  )
}

function Progress({ name, download: { state, received, size } }: { name: string; download: Schemas['ModelDownload'] }) {
  if (state === 'failed' && received === 0) return null
  const amounts = { received: formatSize(received), size: formatSize(size) }
  return (
    <div className="download-progress" data-state={state}>
      <progress aria-label={t('progress', { name })} value={received} max={size} />
      {state === 'verifying' ? t('verifying') : t(state === 'downloading' ? 'downloading' : 'paused', amounts)}
    </div>
  )
}
