import { useQuery } from '@tanstack/react-query'
import { useState } from 'react'
import { api } from '../../api/client'
import { settingsQuery } from '../../api/resources'
import { applyChange } from '../../api/useChange'
import { Button } from '../../ui/Button'
import { ConfirmDialog, confirmLoss } from '../../ui/Dialog'
import { showDialog } from '../../ui/dialogs'
import { TextField } from '../../ui/Field'
import { sameOrigin } from '../../ui/OutsideLink'
import { Card, Loaded, Section, Setting } from '../../ui/Section'
import { LossWarning } from '../../ui/States'
import { withVault } from '../../vault/withVault'
import { t } from './relayStrings'

const example = 'https://relay.example.com'

const change = (call: () => Promise<unknown>) => applyChange(withVault(call), 'settings', 'connections')

const confirmLeaving = () =>
  confirmLoss({ title: t('leaveTitle'), text: t('leaveText'), action: t('leave') }, () =>
    change(() => api.DELETE('/api/v1/settings/relay')),
  )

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
        hint={t(saved && sameOrigin(saved, body.url) ? 'tokenKept' : 'tokenHint')}
        value={token}
        onChange={({ target }) => setToken(target.value)}
      />
      {saved && (body.token || !sameOrigin(saved, body.url)) && (
        <LossWarning>{t('replacesToken', { url: saved })}</LossWarning>
      )}
    </ConfirmDialog>
  )
}
