import './providers.css'
import { useMutation, useQuery } from '@tanstack/react-query'
import { Server } from 'lucide-react'
import { lazy, Suspense, useState } from 'react'
import { all, api } from '../api/client'
import { saveProvider } from '../api/saveProvider'
import type { Schemas } from '../api/types'
import { runtimes, type Runtime } from '../device/queries'
import { t as deviceText } from '../device/strings'
import { Button } from '../ui/Button'
import { ErrorNote, Loading } from '../ui/States'
import { KeyCommandNote } from './AccessFields'
import { ConnectionForm, type Service } from './ConnectionForm'
import { serviceName } from './names'
import { t } from './strings'

const Library = lazy(async () => ({ default: (await import('../device/Library')).Library }))

/** How many of a running server's models have a button of their own. */
const maxOffered = 4

interface ProviderFormProps {
  /** The saved provider to change. Without one, the user picks a service first. */
  provider?: Schemas['Provider']
  makeDefault?: boolean
  submitLabel?: string
  onDone: () => void
  onCancel?: () => void
}

type Choice = Service | Runtime

/** Adds or changes a provider: its key is tested at once, and its models are listed. */
export function ProviderForm({ provider, ...rest }: ProviderFormProps) {
  const [choice, setChoice] = useState<Choice>()
  const { makeDefault, onDone } = rest
  const adopt = useMutation({
    mutationFn: ([{ name, protocol, base_url }, model]: [Schemas['LocalServer'], Schemas['Model']]) =>
      saveProvider(name, { protocol, base_url, model: model.id, context_window: model.context_window }, makeDefault),
    onSuccess: () => onDone(),
    meta: { inline: true },
  })
  if (provider) return <ConnectionForm service={{ ...provider, kind: 'saved' }} {...rest} />
  return (
    <div className="stack">
      <ServicePicker chosen={choice} onChoose={setChoice} onAdopt={(...pair) => adopt.mutate(pair)} />
      <ErrorNote error={adopt.error} />
      {typeof choice === 'object' &&
        (choice.needs_key_command ? (
          <KeyCommandNote name={choice.name} />
        ) : (
          <ConnectionForm key={idOf(choice)} service={choice} {...rest} />
        ))}
      {typeof choice === 'string' && (
        <Suspense fallback={<Loading />}>
          <Library runtime={choice} makeDefault={makeDefault} chooseLabel={deviceText('use')} onChosen={onDone} />
        </Suspense>
      )}
    </div>
  )
}

const idOf = (choice?: Choice) => (typeof choice === 'object' ? choice.kind + choice.name + choice.base_url : choice)

interface PickerProps {
  chosen?: Choice
  onChoose: (choice: Choice) => void
  /** Takes a model of a running server, with no further question. */
  onAdopt: (server: Schemas['LocalServer'], model: Schemas['Model']) => void
}

// No service is chosen in advance, so that a pasted key cannot go to a vendor that it was not meant for.
function ServicePicker({ chosen, onChoose, onAdopt }: PickerProps) {
  const presets = useQuery({
    queryKey: ['presets'],
    queryFn: () => all((query) => api.GET('/api/v1/provider-presets', { params: { query } })),
  })
  const { data: found = [] } = useQuery({
    queryKey: ['discovery'],
    queryFn: () => all((query) => api.POST('/api/v1/discovery', { params: { query } })),
  })
  const choose = (choice: Choice) => ({
    'aria-pressed': idOf(chosen) === idOf(choice),
    onClick: () => onChoose(choice),
  })
  return (
    <>
      {found.length > 0 && (
        <fieldset className="choices">
          <legend>{t('found')}</legend>
          {found.map((server) => (
            <div key={server.base_url} className="choices">
              <button type="button" className="service row" {...choose({ ...server, kind: 'found' })}>
                <Server />
                {serviceName(server.name)}
                <span className="grow truncate muted small">{server.base_url}</span>
                <span className="muted small">{t('models', { count: server.models.length })}</span>
              </button>
              <div className="found-models">
                {server.models.slice(0, maxOffered).map((model) => (
                  <Button key={model.id} small onClick={() => onAdopt(server, model)}>
                    <span className="truncate">{t('useModel', { name: model.id })}</span>
                  </Button>
                ))}
              </div>
            </div>
          ))}
        </fieldset>
      )}
      <fieldset className="choices">
        <legend>{t('service')}</legend>
        <div className="services">
          {presets.data
            ?.filter((preset) => preset.needs_key || preset.sign_in)
            .map((preset) => (
              <button key={preset.name} type="button" className="service" {...choose({ ...preset, kind: 'preset' })}>
                {serviceName(preset.name)}
              </button>
            ))}
          <button
            type="button"
            className="service"
            {...choose({ kind: 'other', name: 'custom', protocol: 'chat', base_url: '' })}
          >
            {t('otherService')}
          </button>
        </div>
      </fieldset>
      <ErrorNote error={presets.error} />
      <fieldset className="choices">
        <legend>{t('onDevice')}</legend>
        <div className="services runtimes">
          {runtimes.map((runtime) => (
            <button key={runtime} type="button" className="service" {...choose(runtime)}>
              {deviceText(`name_${runtime}`)}
              <span className="check-hint muted">{deviceText(`hint_${runtime}`)}</span>
            </button>
          ))}
        </div>
      </fieldset>
    </>
  )
}
