import { useQuery } from '@tanstack/react-query'
import { Command as List } from 'cmdk'
import { Box, Check, ChevronDown, KeyRound, Laptop, Settings } from 'lucide-react'
import { Popover } from 'radix-ui'
import { useState } from 'react'
import { navigate } from 'wouter/use-browser-location'
import { hasCode } from '../api/error'
import { refresh } from '../api/queries'
import { modelsQuery, providersQuery } from '../api/resources'
import type { Schemas } from '../api/types'
import { deviceQuery, isReady, isRuntime, runtimes } from '../device/queries'
import { t as deviceText } from '../device/strings'
import { errorText } from '../i18n/errors'
import { formatCompact } from '../i18n/format'
import { routes } from '../platform/routes'
import { providerTitle } from '../providers/names'
import { Button, Spinner } from '../ui/Button'
import { hasWords, useCommands } from '../ui/commands'
import { showDialog } from '../ui/dialogs'
import { Segmented } from '../ui/Field'
import { VaultDialog } from '../vault/VaultForm'
import { focusComposer } from './drafts'
import type { SettingsProps } from './Modes'
import { t } from './strings'

const efforts = ['default', 'none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const
const rareEfforts: string[] = ['minimal', 'xhigh', 'max']
const maxListed = 50

/** The saved providers and, once this device has a model, each runtime that can run here, which needs no saving. */
function useProviders(wanted: boolean): Schemas['Provider'][] {
  const { data: saved = [] } = useQuery(providersQuery)
  const { data: device } = useQuery({ ...deviceQuery('local'), enabled: wanted })
  const unsaved = runtimes
    .filter((runtime) => device?.models.length && isReady(runtime, device.llama_server))
    .filter((runtime) => !saved.some(({ name, protocol }) => name === runtime || protocol === runtime))
  const blank = { base_url: '', model: '', context_window: 0, has_key: false, default: false }
  return [...saved, ...unsaved.map((runtime) => ({ ...blank, name: runtime, protocol: runtime }))]
}

export function ModelPicker({ settings, onSettings }: SettingsProps) {
  const [open, setOpen] = useState(false)
  const [query, setQuery] = useState('')
  const providers = useProviders(open)
  const current = providers.find((provider) =>
    settings.provider ? provider.name === settings.provider : provider.default,
  )
  const name = settings.model ?? current?.model ?? t('chooseModel')
  // A rare level is offered only for a model that is known to take them.
  const { data: listed } = useQuery({ ...modelsQuery(current?.name ?? ''), enabled: false })
  const taken = listed?.find(({ id }) => id === name)?.efforts ?? []
  const offered = efforts.filter(
    (level) => !rareEfforts.includes(level) || level === settings.effort || taken.includes(level),
  )
  const find = (words = '') => {
    setQuery(words)
    setOpen(true)
  }
  useCommands([{ label: t('chooseModel'), icon: Box, slash: 'model', hint: t('modelHint'), run: find }], 2)
  const choose = (provider: Schemas['Provider'], { id }: Schemas['Model']) => {
    onSettings({ provider: provider.name, base_url: '', model: id, context_window: 0 })
    setOpen(false)
  }
  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger asChild>
        <Button variant="ghost" className="model-button" aria-label={t('modelNamed', { name })}>
          <span className="truncate">{name}</span>
          <ChevronDown />
        </Button>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="popover model-picker"
          aria-label={t('model')}
          side="top"
          align="start"
          sideOffset={4}
          collisionPadding={8}
          onCloseAutoFocus={(event) => {
            event.preventDefault()
            setQuery('')
            if (document.activeElement === document.body) focusComposer()
          }}
        >
          <List className="picker" label={t('findModel')} shouldFilter={false} vimBindings={false}>
            <List.Input className="picker-input" placeholder={t('findModel')} value={query} onValueChange={setQuery} />
            <List.List className="picker-list" label={t('model')}>
              {providers.map((provider) => (
                <Models
                  key={provider.name}
                  provider={provider}
                  query={query.trim()}
                  chosen={provider === current ? name : undefined}
                  onChoose={(model) => choose(provider, model)}
                />
              ))}
              {!query && (
                <>
                  <List.Item className="menu-item" onSelect={() => navigate(routes.settings('device'))}>
                    <Laptop />
                    {deviceText('title')}
                  </List.Item>
                  <List.Item className="menu-item" onSelect={() => navigate(routes.settings('providers'))}>
                    <Settings />
                    {t('manage')}
                  </List.Item>
                </>
              )}
            </List.List>
          </List>
          <div className="effort">
            <span className="muted small" aria-hidden>
              {t('effort')}
            </span>
            <Segmented
              label={t('effort')}
              value={settings.effort ?? 'default'}
              options={offered.map((value) => ({ value, label: t(`effort_${value}`) }))}
              onChange={(effort) => onSettings({ effort: effort === 'default' ? '' : effort })}
            />
          </div>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  )
}

interface ModelsProps {
  provider: Schemas['Provider']
  query: string
  chosen?: string
  onChoose: (model: Schemas['Model']) => void
}

function Models({ provider, query, chosen, onChoose }: ModelsProps) {
  const onDevice = isRuntime(provider.protocol)
  // The list of a runtime follows the downloads.
  const queryKey = onDevice ? ['device', 'offered', provider.name] : ['models', provider.name]
  const { data: listed = [], error, isPending } = useQuery({ ...modelsQuery(provider.name), queryKey })
  const names = [...new Set([chosen ?? '', provider.model, ...listed.map(({ id }) => id)])].filter(
    (id) => id && hasWords(id, query),
  )
  const unlock = () => showDialog((close) => <VaultDialog onClose={close} onDone={() => void refresh('models')} />)
  const locked = hasCode(error, 'vault_locked')
  return (
    <List.Group
      heading={
        <span className="row">
          {providerTitle(provider)}
          {isPending && <Spinner />}
        </span>
      }
    >
      {names.slice(0, maxListed).map((id) => {
        const model = listed.find((other) => other.id === id) ?? { id }
        return (
          <List.Item key={id} value={`${provider.name} ${id}`} className="menu-item" onSelect={() => onChoose(model)}>
            <span className="grow truncate">{id}</span>
            {!!model.context_window && <span className="muted small">{formatCompact(model.context_window)}</span>}
            <span className="menu-check">{id === chosen && <Check />}</span>
          </List.Item>
        )
      })}
      {query && !onDevice && !names.includes(query) && (
        <List.Item
          // Made anew when the models arrive, so that the mark moves to the first of them.
          key={String(isPending)}
          value={`${provider.name} typed`}
          className="menu-item muted"
          onSelect={() => onChoose({ id: query })}
        >
          {t('useModel', { name: query })}
        </List.Item>
      )}
      {error && (
        <List.Item
          value={`${provider.name} failed`}
          className="menu-item muted small"
          disabled={!locked}
          onSelect={unlock}
        >
          {locked ? (
            <>
              <KeyRound />
              {t('unlock')}
            </>
          ) : (
            errorText(error)
          )}
        </List.Item>
      )}
    </List.Group>
  )
}
