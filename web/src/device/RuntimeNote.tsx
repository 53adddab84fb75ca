import { useQuery } from '@tanstack/react-query'
import { refresh } from '../api/queries'
import type { Schemas } from '../api/types'
import { Button, CopyButton } from '../ui/Button'
import { Callout } from '../ui/States'
import { gpuQuery, type Runtime } from './queries'
import { t } from './strings'
import { canRunModels, threadCount } from './tab/abilities'

/** How a runtime would run a model here, or what it lacks. */
export function RuntimeNote({ runtime, server }: { runtime: Runtime; server: Schemas['LlamaServer'] }) {
  if (runtime === 'browser') return canRunModels() ? <InBrowser /> : <Callout tone="warning">{t('unable')}</Callout>
  if (server.found) return <p className="muted runtime-note">{t('managed')}</p>
  return (
    <Callout tone="warning">
      <p>{t('install')}</p>
      <div className="install-command row">
        <code className="grow">{server.install}</code>
        <CopyButton text={server.install} />
      </div>
      <Button small onClick={() => void refresh('device')}>
        {t('checkAgain')}
      </Button>
    </Callout>
  )
}

function InBrowser() {
  const { data: gpu } = useQuery(gpuQuery)
  return (
    <p className="muted runtime-note">
      {t('inTab')} {gpu !== undefined && (gpu ? t('onGPU') : t('onCPU', { count: threadCount() }))}
    </p>
  )
}
