// The part that a conversation loads at once. What it opens is loaded on demand.
import { useQuery } from '@tanstack/react-query'
import { Layers } from 'lucide-react'
import { runnablesQuery } from '../extensions/queries'
import { Button, IconButton } from '../ui/Button'
import { runCommand, useCommands } from '../ui/commands'
import { Callout } from '../ui/States'
import { t } from './noticeStrings'

export function ActiveExtensionsButton({ workspace }: { workspace: string }) {
  const run = async () => (await import('./ActiveExtensions')).openActiveExtensions(workspace)
  useCommands([{ label: t('activeExtensions'), icon: Layers, run }], 1)
  return <IconButton icon={Layers} label={t('activeExtensions')} onClick={() => void runCommand({ run })} />
}

/** Says that hooks or declared servers do not run, until the user has trusted or declined each. */
export function UntrustedExtensionsNotice({ workspace }: { workspace: string }) {
  const waiting = useQuery(runnablesQuery(workspace)).data?.filter(({ standing }) => standing === 'new') ?? []
  const [first] = waiting
  if (!first) return null
  const kind = waiting.every((other) => other.kind === first.kind) ? first.kind : 'both'
  const run = async () => (await import('./TrustDialog')).openTrust(workspace)
  return (
    <Callout
      tone="warning"
      action={
        <Button small onClick={() => void runCommand({ run })}>
          {t('review')}
        </Button>
      }
    >
      {t(`waiting_${kind}`, { count: waiting.length })}
    </Callout>
  )
}
