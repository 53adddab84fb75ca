import { hasCode } from '../api/error'
import { refresh } from '../api/queries'
import { showDialog } from '../ui/dialogs'
import { VaultDialog } from './VaultForm'

/** Makes a call that may need a key. If the vault is shut, it asks for the passphrase and then calls again. */
export async function withVault<Result>(call: () => Promise<Result>): Promise<Result> {
  try {
    return await call()
  } catch (error) {
    if (!hasCode(error, 'vault_locked', 'vault_needs_passphrase')) throw error
    await refresh('state')
    const asking = new AbortController()
    const unlocked = await new Promise<boolean>((resolve) => {
      // Leaving the page is a refusal too, so that a waiting message becomes a draft again.
      addEventListener('pagehide', () => resolve(false), { signal: asking.signal })
      showDialog(
        (close) => <VaultDialog onClose={close} onDone={() => resolve(true)} />,
        () => resolve(false),
      )
    })
    asking.abort()
    if (!unlocked) throw error
    return call()
  }
}
