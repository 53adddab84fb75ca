import './onboarding.css'
import { useQuery } from '@tanstack/react-query'
import { Server } from 'lucide-react'
import { useState } from 'react'
import { all, api } from '../api/client'
import type { Schemas } from '../api/types'
import { ErrorNote } from '../ui/States'
import { ConnectionForm, type Service } from './ConnectionForm'
import { serviceName } from './names'
import { t } from './strings'

interface ProviderFormProps {
  /** The saved provider to change. Without one, the user picks a service first. */
  provider?: Schemas['Provider']
  makeDefault?: boolean
  submitLabel?: string
  onDone: () => void
  onCancel?: () => void
}

/** Adds or changes a provider: its key is tested at once, and its models are listed. */
export function ProviderForm({ provider, ...rest }: ProviderFormProps) {
  const [service, setService] = useState<Service>()
  if (provider) return <ConnectionForm service={{ ...provider, kind: 'saved' }} {...rest} />
  return (
    <div className="stack">
      <ServicePicker chosen={service} onChoose={setService} />
      {service && <ConnectionForm key={service.kind + service.base_url} service={service} {...rest} />}
    </div>
  )
}

// No service is chosen in advance, so that a pasted key cannot go to a vendor that it was not meant for.
function ServicePicker({ chosen, onChoose }: { chosen?: Service; onChoose: (service: Service) => void }) {
  const presets = useQuery({
    queryKey: ['presets'],
    queryFn: () => all((query) => api.GET('/api/v1/provider-presets', { params: { query } })),
  })
  const { data: found = [] } = useQuery({
    queryKey: ['discovery'],
    queryFn: () => all((query) => api.POST('/api/v1/discovery', { params: { query } })),
  })
  const choose = (service: Service) => ({
    'aria-pressed': chosen?.kind === service.kind && chosen.base_url === service.base_url,
    onClick: () => onChoose(service),
  })
  return (
    <>
      {found.length > 0 && (
        <fieldset className="choices">
          <legend>{t('found')}</legend>
          {found.map((server) => (
            <button
              key={server.base_url}
              type="button"
              className="service row"
              {...choose({ ...server, kind: 'found' })}
            >
              <Server />
              {serviceName(server.name)}
              <span className="grow truncate muted small">{server.base_url}</span>
              <span className="muted small">{t('models', { count: server.models.length })}</span>
            </button>
          ))}
        </fieldset>
      )}
      <fieldset className="choices">
        <legend>{t('service')}</legend>
        <div className="services">
          {presets.data
            ?.filter((preset) => preset.needs_key)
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
    </>
  )
}
