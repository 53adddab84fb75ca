import { QueryClientProvider, useQuery } from '@tanstack/react-query'
import { Tooltip } from 'radix-ui'
import { useEffect, useState } from 'react'
import { navigate } from 'wouter/use-browser-location'
import { hasCode } from '../api/error'
import { queryClient } from '../api/queries'
import { settingsQuery, stateQuery } from '../api/resources'
import { useToken } from '../api/token'
import type { Schemas } from '../api/types'
import { resumeSending } from '../composer/send'
import { rememberWorkspace } from '../conversations/nextConversation'
import { useLanguage } from '../i18n'
import { usePreferences } from '../platform/preferences'
import { routes } from '../platform/routes'
import { Boundary } from '../ui/Boundary'
import { DialogHost } from '../ui/dialogs'
import { Loading, Pending } from '../ui/States'
import { Toaster } from '../ui/Toaster'
import { ConnectionBanner, Offline, SignedOut } from './Disconnected'
import { FirstRun, resumesFirstRun } from './FirstRun'
import { useSignIn } from './signIn'
import { startSync } from './sync'
import { Workbench } from './Workbench'

export function App() {
  useLanguage()
  const { token } = useToken()
  const { pending } = useSignIn()
  return (
    <QueryClientProvider client={queryClient}>
      <Tooltip.Provider delayDuration={500}>
        <Boundary>{token ? <SignedIn /> : pending ? <Loading /> : <SignedOut />}</Boundary>
        <Toaster />
      </Tooltip.Provider>
    </QueryClientProvider>
  )
}

function SignedIn() {
  const {
    data: state,
    error,
    refetch,
    errorUpdateCount,
  } = useQuery({ ...stateQuery, refetchInterval: (query) => (query.state.data ? false : 1000) })
  useSavedPreferences()
  if (state) return <Connected state={state} />
  // Between two tries there is no error, and the screen must not flicker.
  if (error ? hasCode(error, 'offline', 'unauthorized') : errorUpdateCount > 0) return <Offline />
  return <Pending error={error} onRetry={refetch} />
}

function Connected({ state }: { state: Schemas['State'] }) {
  const [after] = useState(state.seq)
  // A conversation that began in the terminal brings its own model, which need not be saved.
  const opensConversation = location.pathname.startsWith(routes.conversation(''))
  const [firstRun, setFirstRun] = useState(() => (!state.set_up && !opensConversation) || resumesFirstRun())
  useEffect(() => startSync(after), [after])
  useEffect(() => void resumeSending(), [])
  const finish = (workspace: string, page = routes.newConversation()) => {
    rememberWorkspace(workspace)
    navigate(page, { replace: true })
    setFirstRun(false)
  }
  return (
    <>
      <ConnectionBanner />
      {firstRun ? <FirstRun hasModel={state.set_up} onDone={finish} /> : <Workbench />}
      <DialogHost />
    </>
  )
}

function useSavedPreferences() {
  const { data: saved } = useQuery(settingsQuery)
  useEffect(() => {
    if (saved)
      usePreferences.setState({ theme: saved.theme, language: saved.language, notifications: saved.notifications })
  }, [saved])
}
