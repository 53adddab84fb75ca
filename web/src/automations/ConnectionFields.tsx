import { useQuery } from '@tanstack/react-query'
import { Link } from 'wouter'
import { connectionsQuery } from '../api/resources'
import type { ValueProps } from '../goals/Fields'
import { inLanguage } from '../i18n'
import { routes } from '../platform/routes'
import { SelectField, TextField } from '../ui/Field'
import { Loaded } from '../ui/Section'
import { Callout } from '../ui/States'
import type { ConnectionForm } from './form'
import { describeInterval, findTrigger } from './triggers'
import { t } from './triggerStrings'

const intervals = [1, 2, 5, 15, 30, 60, 360, 1440]

export const ConnectionsLink = () => (
  <Link className="button secondary small" href={routes.connections()}>
    {t('openConnections')}
  </Link>
)

export function ConnectionFields({ value, onChange }: ValueProps<ConnectionForm>) {
  const set = (change: Partial<ConnectionForm>) => onChange({ ...value, ...change })
  return (
    <Loaded query={useQuery(connectionsQuery)}>
      {(services) => {
        const { service, query } = findTrigger(services, value.trigger) ?? {}
        return (
          <>
            <div className="field-row">
              <SelectField
                required
                label={t('waitFor')}
                value={value.trigger}
                onChange={(event) => set({ trigger: event.target.value, query: '' })}
              >
                {!service && <option value={value.trigger}>{value.trigger || t('chooseTrigger')}</option>}
                {services
                  .flatMap(({ triggers }) => triggers)
                  .map(({ name, title }) => (
                    <option key={name} value={name}>
                      {inLanguage(title)}
                    </option>
                  ))}
              </SelectField>
              <SelectField
                label={t('askEvery')}
                value={value.minutes}
                onChange={(event) => set({ minutes: Number(event.target.value) })}
              >
                {[...new Set([...intervals, value.minutes])]
                  .toSorted((a, b) => a - b)
                  .map((minutes) => (
                    <option key={minutes} value={minutes}>
                      {describeInterval(minutes)}
                    </option>
                  ))}
              </SelectField>
            </div>
            {service && service.state !== 'connected' && (
              <Callout tone="warning" role="status" action={<ConnectionsLink />}>
                {t(`service_${service.state}`, { service: service.title })}
              </Callout>
            )}
            {query && (
              <TextField
                required={!query.optional}
                maxLength={1000}
                label={query.optional ? t('optional', { label: inLanguage(query.label) }) : inLanguage(query.label)}
                hint={query.hint && inLanguage(query.hint)}
                value={value.query}
                onChange={(event) => set({ query: event.target.value })}
              />
            )}
            <p className="muted small">{t('connectionHint')}</p>
          </>
        )
      }}
    </Loaded>
  )
}
