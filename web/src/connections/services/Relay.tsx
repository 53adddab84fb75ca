import { useQuery } from '@tanstack/react-query'
import { useState } from 'react'
import { api } from '../../api/client'
import { settingsQuery } from '../../api/resources'
import { applyChange } from '../../api/useChange'
import { Button } from '../../ui/Button'
import { ConfirmDialog } from '../../ui/Dialog'
import { showDialog } from '../../ui/dialogs'
import { TextField } from '../../ui/Field'
import { Card, Loaded, Section, Setting } from '../../ui/Section'
import { withVault } from '../../vault/withVault'
import { t } from './relayStrings'

const example = 'https://relay.example.com'

const change = (call: () => Promise<unknown>) => applyChange(withVault(call), 'settings', 'connections')

const confirmLeaving = () =>
  showDialog((close) => (
    <ConfirmDialog
      danger
      title={t('leaveTitle')}
      action={t('leave')}
      onConfirm={() => change(() => api.DELETE('/api/v1/settings/relay'))}
      onClose={close}
    >
      <p className="muted">{t('leaveText')}</p>
    </ConfirmDialog>
  ))

export function Relay() {
  return (
    <Section title={t('relay')} hint={t('relayHint')}>
      <Loaded query={useQuery(settingsQuery)}>
        {({ relay }) => (
          <Card>
            <Setting label={relay?.url ?? t('noRelay')} hint={t(relay ? 'inUse' : 'direct')}>
              {relay && (
                <Button small variant="ghost" onClick={confirmLeaving}>
                  {t('leave')}
                </Button>
              )}
              <Button small onClick={() => showDialog((close) => <RelayDialog saved={relay?.url} onClose={close} />)}>
                {t(relay ? 'change' : 'use')}
              </Button>
            </Setting>
          </Card>
        )}
      </Loaded>
    </Section>
  )
}

function RelayDialog({ saved, onClose }: { saved?: string; onClose: () => void }) {
  const [url, setUrl] = useState(saved ?? '')
  const [token, setToken] = useState('')
  const body = { url: url.trim(), token: token.trim() }
  return (
    <ConfirmDialog
      title={t('relay')}
      action={t('testAndSave')}
      onConfirm={() => change(() => api.PUT('/api/v1/settings/relay', { body }))}
      onClose={onClose}
    >
      <p className="muted">{t('trust')}</p>
      <TextField
        autoFocus
        required
        className="mono"
        inputMode="url"
        label={t('address')}
        placeholder={example}
        value={url}
        onChange={({ target }) => setUrl(target.value)}
      />
      <TextField
        type="password"
        className="mono"
        label={t('token')}
        hint={t(saved === body.url ? 'tokenKept' : 'tokenHint')}
        value={token}
        onChange={({ target }) => setToken(target.value)}
      />
    </ConfirmDialog>
  )
}
