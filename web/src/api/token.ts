import { create } from 'zustand'

const key = 'ambit.token'

/** The bearer token. Local storage belongs to one origin, so another port of this machine cannot read it. */
export const useToken = create<{ token: string | null }>(() => ({ token: localStorage.getItem(key) }))

export function setToken(token: string | null) {
  if (token) localStorage.setItem(key, token)
  else localStorage.removeItem(key)
  useToken.setState({ token })
}

/** Signs this tab in and out together with the others. */
export function followOtherTabs() {
  addEventListener('storage', () => useToken.setState({ token: localStorage.getItem(key) }))
}
