import { useMutation } from '@tanstack/react-query'
import { useEffect } from 'react'
import { api } from '../api/client'
import { byName } from '../extensions/queries'
import { openOutside } from '../platform/desktop'
import { Button } from '../ui/Button'
import { OutsideLink } from '../ui/OutsideLink'
import { PasteAnswer } from '../ui/PasteAnswer'
import { Callout } from '../ui/States'
import { toastError } from '../ui/toast'
import { changeServer, signOut, type Server, type ServerProps } from './queries'
import { t } from './strings'

/** Begins a sign-in and opens its page. `onSignedIn` is called once that has succeeded. */
export function useSignIn(workspace: string, { name, state, signed_in: signedIn }: Server, onSignedIn: () => void) {
  const signIn = useMutation({
    mutationFn: () => changeServer(() => api.POST('/api/v1/mcp/servers/{name}/sign-in', byName(workspace, name))),
    onSuccess: ({ url }) => openOutside(url),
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
  const answer = (address: string) =>
    changeServer(() =>
      api.POST('/api/v1/mcp/servers/{name}/sign-in/answer', { ...byName(workspace, name), body: { url: address } }),
    )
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
          {t('finishSignIn')} {url && <OutsideLink url={url} />}
        </p>
        <PasteAnswer onAnswer={answer} />
      </div>
    </Callout>
  )
}
