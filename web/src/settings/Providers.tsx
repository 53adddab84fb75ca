import { useQuery } from '@tanstack/react-query'
import { Ellipsis, Pencil, Plus, Star, Trash2 } from 'lucide-react'
import { navigate } from 'wouter/use-browser-location'
import { api } from '../api/client'
import { providersQuery, stateQuery } from '../api/resources'
import type { Schemas } from '../api/types'
import { applyChange, useChange } from '../api/useChange'
import { isRuntime } from '../device/queries'
import { formatCompact } from '../i18n/format'
import { routes } from '../platform/routes'
import { providerTitle } from '../providers/names'
import { ProviderForm } from '../providers/ProviderForm'
import { Button, IconButton } from '../ui/Button'
import { confirmLoss, Dialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { Menu, MenuItem, MenuSeparator } from '../ui/Menu'
import { QueryCard, Section, Setting } from '../ui/Section'
import { Badge, Callout } from '../ui/States'
import { UnlockButton } from '../vault/VaultForm'
import { Prices } from './Prices'
import { t } from './providerStrings'

const openForm = (provider?: Schemas['Provider']) =>
  showDialog((close) => (
    <Dialog
      wide={!provider}
      title={provider ? t('editProvider', { name: providerTitle(provider) }) : t('addProvider')}
      onClose={close}
    >
      <ProviderForm provider={provider} onDone={close} onCancel={close} />
    </Dialog>
  ))

export function Providers() {
  const providers = useQuery(providersQuery)
  const locked = useQuery(stateQuery).data?.vault.state === 'locked'
  return (
    <>
      <Section
        title={t('providers')}
        hint={t('providersHint')}
        action={
          <Button icon={Plus} onClick={() => openForm()}>
            {t('addProvider')}
          </Button>
        }
      >
        {locked && (
          <Callout tone="warning" action={<UnlockButton />}>
            {t('locked')}
          </Callout>
        )}
        <QueryCard query={providers} empty={t('noProviders')}>
          {(provider) => <Provider key={provider.name} provider={provider} />}
        </QueryCard>
      </Section>
      <Prices providers={providers.data ?? []} />
    </>
  )
}

function keySource({ has_key, has_key_command, signed_in, key_variable }: Schemas['Provider']) {
  if (has_key) return t('keySaved')
  if (has_key_command) return t('keyCommand')
  if (signed_in) return t('signedIn')
  return key_variable ? t('keyVariable', { variable: key_variable }) : t('noKey')
}

function Provider({ provider }: { provider: Schemas['Provider'] }) {
  const { model, base_url, context_window } = provider
  const name = providerTitle(provider)
  const makeDefault = useChange(
    () => api.PATCH('/api/v1/settings', { body: { default_provider: provider.name } }),
    ['providers', 'state'],
  )
  const remove = () =>
    applyChange(
      api.DELETE('/api/v1/providers/{name}', { params: { path: { name: provider.name } } }),
      'providers',
      'state',
    )
  const edit = () => (isRuntime(provider.protocol) ? navigate(routes.settings('device')) : openForm(provider))
  const key = keySource(provider)
  const facts = [model, context_window && t('context', { size: formatCompact(context_window) }), base_url, key]
  return (
    <Setting
      label={
        <>
          {name}
          {provider.default && <Badge tone="accent">{t('default')}</Badge>}
        </>
      }
      hint={facts.filter(Boolean).join(' · ')}
    >
      <IconButton icon={Pencil} label={t('editProvider', { name })} onClick={edit} />
      <Menu trigger={<Button variant="ghost" className="icon" icon={Ellipsis} aria-label={t('moreFor', { name })} />}>
        <MenuItem icon={Star} disabled={provider.default} onSelect={() => makeDefault.mutate()}>
          {t('makeDefault')}
        </MenuItem>
        <MenuSeparator />
        <MenuItem
          danger
          icon={Trash2}
          onSelect={() =>
            confirmLoss({ title: t('removeTitle', { name }), text: t('removeText'), action: t('remove') }, remove)
          }
        >
          {t('remove')}
        </MenuItem>
      </Menu>
    </Setting>
  )
}
