import { useMutation } from '@tanstack/react-query'
import { ExternalLink } from 'lucide-react'
import { useEffect, useState } from 'react'
import { api } from '../api/client'
import { Disclosure } from '../skills/parts'
import { named } from '../skills/queries'
import { Button } from '../ui/Button'
import { TextField } from '../ui/Field'
import { Callout, ErrorNote } from '../ui/States'
import { toastError } from '../ui/toast'
import { changeServer, signOut, type Server, type ServerProps } from './queries'
import { t } from './strings'

/** Begins a sign-in and opens its page. `onSignedIn` is called once that has succeeded. */
export function useSignIn(workspace: string, { name, state, signed_in: signedIn }: Server, onSignedIn: () => void) {
  const signIn = useMutation({
    mutationFn: () => changeServer(() => api.POST('/api/v1/mcp/servers/{name}/sign-in', named(workspace, name))),
    onSuccess: ({ url }) => void open(url, '_blank', 'noopener,noreferrer'),
  })
  const { isSuccess, reset } = signIn
  useEffect(() => {
    if (!isSuccess || state !== 'idle' || !signedIn) return
    reset()
    onSignedIn()
  }, [isSuccess, state, signedIn, reset, onSignedIn])
  return signIn
}

/** A sign-in under way. Its page is known only to the tab that began it. */
export function SigningIn({ workspace, server: { name }, url }: ServerProps & { url?: string }) {
  const [address, setAddress] = useState('')
  const answer = useMutation({
    mutationFn: () =>
      changeServer(() =>
        api.POST('/api/v1/mcp/servers/{name}/sign-in/answer', {
          ...named(workspace, name),
          body: { url: address.trim() },
        }),
      ),
    meta: { inline: true },
  })
  return (
    <Callout
      tone="accent"
      action={
        <Button small onClick={() => void signOut(workspace, name).catch(toastError)}>
          {t('cancel')}
        </Button>
      }
    >
      <div className="stack">
        <p>
          {t('finishSignIn')}{' '}
          {url && (
            <a className="sign-in-link" href={url} target="_blank" rel="noreferrer">
              {t('openPage', { host: new URL(url).host })}
              <ExternalLink />
            </a>
          )}
        </p>
        <Disclosure line={<span className="small">{t('otherMachine')}</span>}>
          <form
            className="field-with-button"
            onSubmit={(event) => {
              event.preventDefault()
              answer.mutate()
            }}
          >
            <TextField
              className="mono"
              label={t('finalAddress')}
              value={address}
              onChange={({ target }) => setAddress(target.value)}
            />
            <Button type="submit" busy={answer.isPending} disabled={!address.trim()}>
              {t('finish')}
            </Button>
          </form>
          <ErrorNote error={answer.error} />
        </Disclosure>
      </div>
    </Callout>
  )
}
