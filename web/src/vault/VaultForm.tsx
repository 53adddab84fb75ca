import { useMutation, useQuery } from '@tanstack/react-query'
import { KeyRound } from 'lucide-react'
import { useState } from 'react'
import { api } from '../api/client'
import { refresh } from '../api/queries'
import { stateQuery } from '../api/resources'
import { errorText } from '../i18n/errors'
import { Button } from '../ui/Button'
import { Dialog, DialogActions } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { TextField } from '../ui/Field'
import { Form } from '../ui/Form'
import { t } from './strings'

const useCreating = () => useQuery(stateQuery).data?.vault.state === 'needs_passphrase'

/** Unlocks the vault, or where there is none yet, has the user choose its passphrase. */
export function VaultForm({ onDone, onCancel }: { onDone?: () => void; onCancel?: () => void }) {
  const creating = useCreating()
  const [passphrase, setPassphrase] = useState('')
  const [repeated, setRepeated] = useState('')
  const [mismatch, setMismatch] = useState(false)
  const unlock = useMutation({
    mutationFn: () => api.POST('/api/v1/vault/unlock', { body: { passphrase } }),
    onSuccess: () => {
      onDone?.()
      return refresh('state')
    },
    meta: { inline: true },
  })
  return (
    <Form
      className="stack"
      onSubmit={() => {
        const differs = creating && passphrase !== repeated
        setMismatch(differs)
        if (!differs) unlock.mutate()
      }}
    >
      <p className="muted">{t(creating ? 'createLead' : 'lockedLead')}</p>
      <TextField
        label={t('passphrase')}
        type="password"
        autoFocus
        required
        autoComplete={creating ? 'new-password' : 'current-password'}
        value={passphrase}
        onChange={(event) => setPassphrase(event.target.value)}
        error={unlock.error ? errorText(unlock.error) : undefined}
      />
      {creating && (
        <TextField
          label={t('repeat')}
          type="password"
          required
          autoComplete="new-password"
          value={repeated}
          onChange={(event) => setRepeated(event.target.value)}
          error={mismatch ? t('mismatch') : undefined}
        />
      )}
      <DialogActions>
        {onCancel && <Button onClick={onCancel}>{t('cancel')}</Button>}
        <Button type="submit" variant="primary" busy={unlock.isPending}>
          {t(creating ? 'createVault' : 'unlock')}
        </Button>
      </DialogActions>
    </Form>
  )
}

export function VaultDialog({ onClose, onDone }: { onClose: () => void; onDone?: () => void }) {
  return (
    <Dialog title={t(useCreating() ? 'createTitle' : 'unlockTitle')} onClose={onClose}>
      <VaultForm
        onCancel={onClose}
        onDone={() => {
          onDone?.()
          onClose()
        }}
      />
    </Dialog>
  )
}

export function UnlockButton({ onDone }: { onDone?: () => void }) {
  return (
    <Button
      small
      icon={KeyRound}
      onClick={() => showDialog((close) => <VaultDialog onClose={close} onDone={onDone} />)}
    >
      {t('unlock')}
    </Button>
  )
}
