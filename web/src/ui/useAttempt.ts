import { useState } from 'react'

/** Runs a form's action, one at a time. Unlike a mutation, it leaves nothing that was typed in the query cache. */
export function useAttempt() {
  const [{ busy, error }, setState] = useState<{ busy?: boolean; error?: unknown }>({})
  const attempt = (action: () => Promise<unknown>) => {
    if (busy) return
    setState({ busy: true })
    action().then(
      () => setState({}),
      (failure: unknown) => setState({ error: failure }),
    )
  }
  return { busy, error, attempt }
}
