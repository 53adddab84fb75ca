import { useQuery } from '@tanstack/react-query'
import { useId } from 'react'
import { modelsQuery } from '../api/resources'
import { TextField } from '../ui/Field'
import { t } from './providerStrings'

/** A model's name, with the provider's own list as suggestions. Any name can be typed, since not every service has a list. */
export function ModelField({
  provider,
  value,
  onChange,
}: {
  provider: string
  value: string
  onChange: (model: string) => void
}) {
  const id = useId()
  const models = useQuery(modelsQuery(provider))
  return (
    <>
      <TextField
        required
        label={t('model')}
        hint={models.error ? t('modelsFailed') : undefined}
        list={id}
        maxLength={300}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
      <datalist id={id}>
        {models.data?.map((model) => (
          <option key={model.id}>{model.id}</option>
        ))}
      </datalist>
    </>
  )
}
