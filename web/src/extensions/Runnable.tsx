import { useMutation } from '@tanstack/react-query'
import { useState, type ReactNode } from 'react'
import { hasCode } from '../api/error'
import { refresh } from '../api/queries'
import type { Schemas } from '../api/types'
import { Button } from '../ui/Button'
import { ExactText } from '../ui/ExactText'
import { Badge } from '../ui/States'
import { toast, toastError } from '../ui/toast'
import { Path } from './parts'
import { setTrust } from './queries'
import { t } from './strings'

/**
 * Answers for the version that was shown first, since a refresh may put another in its place just before the click.
 * If that one is gone, the user is told, and their next answer is for the new one.
 */
export function useTrust(workspace: string, hash: string) {
  const [read, setRead] = useState<string | undefined>(hash)
  const trust = useMutation({
    mutationFn: (trusted: boolean) => setTrust(workspace, read ?? hash, trusted),
    onError: (error) => {
      if (!hasCode(error, 'not_found')) return toastError(error)
      setRead(undefined)
      toast(t('changedMeanwhile'), { tone: 'warning' })
    },
    onSettled: () => Promise.all([refresh('extensions', 'runnables'), refresh('servers')]),
    meta: { inline: true },
  })
  if (read === undefined && !trust.isPending) setRead(hash)
  return trust
}

/** What would run, whole: nothing is cut off, scrolled away or invisible. */
export const CommandText = ({ text }: { text: string }) => (
  <pre className="verbatim">
    <ExactText text={text} />
  </pre>
)

const tones = { new: 'warning', trusted: 'success', declined: 'neutral' } as const

interface RunnableProps {
  workspace: string
  runnable: Schemas['Runnable']
  children?: ReactNode
}

export function Runnable({ workspace, runnable, children }: RunnableProps) {
  const { kind, name, path, runs, scripts, hash, standing } = runnable
  const trust = useTrust(workspace, hash)
  const trusted = standing === 'trusted'
  const when = `when_${name.split(' ')[0]}`
  return (
    <li className="extension-item stack">
      <div className="extension-head">
        <div className="setting-text">
          <div className="setting-label">
            <span>
              <ExactText text={name} />
            </span>
            <Badge tone={tones[standing]}>{t(`standing_${standing}`)}</Badge>
          </div>
          <p className="small muted">
            {kind === 'hook' && t.has(when) ? t(when) : t('declaredServer')} · <Path path={path} />
          </p>
        </div>
        <div className="row">
          {standing === 'new' && (
            <Button small variant="ghost" onClick={() => trust.mutate(false)}>
              {t('decline')}
            </Button>
          )}
          <Button small busy={trust.isPending} onClick={() => trust.mutate(!trusted)}>
            {t(trusted ? 'revoke' : 'trust')}
          </Button>
        </div>
      </div>
      <CommandText text={runs} />
      {children}
      <p className="small muted">
        <code title={hash}>{hash.slice(0, 12)}</code>
        {scripts.length > 0 && (
          <>
            {' · '}
            <ExactText text={t('coversScripts', { names: scripts.join(', ') })} />
          </>
        )}
      </p>
    </li>
  )
}
