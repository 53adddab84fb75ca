import { useMutation } from '@tanstack/react-query'
import { useState } from 'react'
import { api } from '../api/client'
import { hasCode } from '../api/error'
import type { Schemas } from '../api/types'
import { openOutside } from '../platform/desktop'
import { Button } from '../ui/Button'
import { OutsideLink } from '../ui/OutsideLink'
import { PasteAnswer } from '../ui/PasteAnswer'
import { Callout, ErrorNote } from '../ui/States'
import { toastError } from '../ui/toast'
import { withVault } from '../vault/withVault'
import { t } from './strings'

interface ProviderSignInProps {
  kind: NonNullable<Schemas['Preset']['sign_in']>
  name: string
  draft: Schemas['ProviderDraft']
  onSignedIn: () => void
}

/** Signs in to a provider in the browser, which saves it. */
export function ProviderSignIn({ kind, name, draft, onSignedIn }: ProviderSignInProps) {
  const [page, setPage] = useState<string>()
  const [cancelled, setCancelled] = useState(false)
  const params = { path: { name } }
  const answer = (url?: string) => api.POST('/api/v1/providers/{name}/sign-in/answer', { params, body: { url } })
  // A request has less time than a person does.
  const wait = (): Promise<unknown> =>
    answer().catch((error: unknown) => {
      if (!hasCode(error, 'timeout')) throw error
      return wait()
    })
  const signIn = useMutation({
    mutationFn: async () => {
      setCancelled(false)
      const { data } = await withVault(() => api.POST('/api/v1/providers/{name}/sign-in', { params, body: draft }))
      setPage(data?.url)
      if (data) openOutside(data.url)
      await wait()
    },
    onSettled: () => setPage(undefined),
    meta: { inline: true },
  })
  const cancel = () => {
    setCancelled(true)
    api.DELETE('/api/v1/providers/{name}/sign-in', { params }).catch(toastError)
  }
  if (page) {
    return (
      <Callout
        tone="accent"
        action={
          <Button small onClick={cancel}>
            {t('cancel')}
          </Button>
        }
      >
        <div className="stack">
          <p>
            {t('finishSignIn')} <OutsideLink url={page} />
          </p>
          <PasteAnswer onAnswer={answer} />
        </div>
      </Callout>
    )
  }
  return (
    <div className="field">
      <Button busy={signIn.isPending} onClick={() => signIn.mutate(undefined, { onSuccess: onSignedIn })}>
        {t(`signIn_${kind}`)}
      </Button>
      <p className="muted small">{t(`signInHint_${kind}`)}</p>
      {!cancelled && <ErrorNote error={signIn.error} />}
    </div>
  )
}
