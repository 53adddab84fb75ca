import { useQuery } from '@tanstack/react-query'
import { useState } from 'react'
import { api } from '../api/client'
import { settingsQuery } from '../api/resources'
import type { Schemas } from '../api/types'
import { applyChange, useChange } from '../api/useChange'
import { Button } from '../ui/Button'
import { ConfirmDialog, confirmLoss } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { SelectField, TextField } from '../ui/Field'
import { Card, Loaded, Section, Setting } from '../ui/Section'
import { LossWarning } from '../ui/States'
import { Switch } from '../ui/Switch'
import { withVault } from '../vault/withVault'
import { t } from './strings'

type Search = Schemas['SearchService']

export function Web() {
  const settings = useQuery(settingsQuery)
  const turn = useChange((web: boolean) => api.PATCH('/api/v1/settings', { body: { web } }), ['settings'])
  const turnSearch = useChange(
    (provider_search: boolean) => api.PATCH('/api/v1/settings', { body: { provider_search } }),
    ['settings'],
  )
  return (
    <>
      <Section title={t('web')} hint={t('webHint')}>
        <Loaded query={settings}>
          {({ web, search, provider_search }) => (
            <Card>
              <Setting label={t('webSwitch')} hint={t('webSwitchHint')}>
                <Switch label={t('webSwitch')} on={web} onChange={turn.mutate} />
              </Setting>
              {!search && (
                <Setting label={t('providerSearch')} hint={t('providerSearchHint')}>
                  <Switch label={t('providerSearch')} on={provider_search} onChange={turnSearch.mutate} />
                </Setting>
              )}
            </Card>
          )}
        </Loaded>
      </Section>
      {settings.data && <SearchService search={settings.data.search} />}
    </>
  )
}

const confirmRemoval = () =>
  confirmLoss({ title: t('removeSearchTitle'), text: t('removeSearchText'), action: t('remove') }, () =>
    applyChange(api.DELETE('/api/v1/settings/search'), 'settings'),
  )

function SearchService({ search }: { search?: Search }) {
  const hint = search
    ? [search.base_url, search.has_key && t('keySaved')].filter(Boolean).join(' · ')
    : t('noSearchHint')
  return (
    <Section title={t('searchService')} hint={t('searchServiceHint')}>
      <Card>
        <Setting label={t(search?.service ?? 'noSearch')} hint={hint}>
          {search && (
            <Button variant="ghost" onClick={confirmRemoval}>
              {t('remove')}
            </Button>
          )}
          <Button onClick={() => showDialog((close) => <SearchDialog search={search} onClose={close} />)}>
            {t(search ? 'change' : 'setUp')}
          </Button>
        </Setting>
      </Card>
    </Section>
  )
}

function SearchDialog({ search, onClose }: { search?: Search; onClose: () => void }) {
  const [service, setService] = useState(search?.service ?? 'searxng')
  const [address, setAddress] = useState(search?.service === 'searxng' ? search.base_url : '')
  const [key, setKey] = useState('')
  const body = service === 'searxng' ? { service, base_url: address.trim() } : { service, key: key.trim() }
  const save = () =>
    applyChange(
      withVault(() => api.PUT('/api/v1/settings/search', { body })),
      'settings',
    )
  // A key is for one service, and must not follow the choice to another.
  const choose = (chosen: Search['service']) => {
    setService(chosen)
    setKey('')
  }
  return (
    <ConfirmDialog title={t('searchService')} action={t('save')} onConfirm={save} onClose={onClose}>
      <SelectField
        label={t('service')}
        value={service}
        onChange={(event) => choose(event.target.value as Search['service'])}
      >
        {(['searxng', 'brave', 'tavily'] as const).map((name) => (
          <option key={name} value={name}>
            {t(name)}
          </option>
        ))}
      </SelectField>
      {service === 'searxng' ? (
        <TextField
          key="address"
          required
          inputMode="url"
          label={t('address')}
          hint={t('addressHint')}
          value={address}
          onChange={(event) => setAddress(event.target.value)}
        />
      ) : (
        <TextField
          key="key"
          required
          type="password"
          label={t('key')}
          hint={t('keyHint')}
          value={key}
          onChange={(event) => setKey(event.target.value)}
        />
      )}
      {search?.has_key && <LossWarning>{t('replacesSearchKey', { service: t(search.service) })}</LossWarning>}
    </ConfirmDialog>
  )
}
