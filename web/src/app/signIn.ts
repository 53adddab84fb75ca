import { navigate } from 'wouter/use-browser-location'
import { create } from 'zustand'
import { api, data } from '../api/client'
import { hasCode } from '../api/error'
import { setToken } from '../api/token'
import { routes } from '../platform/routes'

export const useSignIn = create<{ pending: boolean; refused: boolean }>(() => ({ pending: false, refused: false }))

/** Trades a launch link's one-time code for a token, having first taken it out of the address bar and the history. */
export async function followLaunchLink() {
  const fragment = new URLSearchParams(location.hash.slice(1))
  const [code, workspace, conversation] = ['code', 'workspace', 'conversation'].map((name) => fragment.get(name))
  if (!code) return
  const start = workspace ? routes.newConversation(workspace) : location.pathname + location.search
  navigate(conversation ? routes.conversation(conversation) : start, { replace: true })
  useSignIn.setState({ pending: true, refused: false })
  try {
    setToken((await data(api.POST('/api/v1/session', { body: { code } }))).token)
    useSignIn.setState({ pending: false })
  } catch (error) {
    useSignIn.setState({ pending: false, refused: hasCode(error, 'invalid_code') })
  }
}

export async function signOut() {
  await api.DELETE('/api/v1/session')
  setToken(null)
}
