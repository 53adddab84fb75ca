import { Checkbox, SelectField } from '../ui/Field'
import { t } from './attemptStrings'
import { ModelFields, type ModelChoice, type ValueProps } from './Fields'

const counts = [1, 2, 3, 4, 5, 6, 7, 8]

export interface Attempts {
  count: number
  compare?: boolean
  /** With these, the attempts differ in their models. One that is not chosen yet has the goal's. */
  models?: ModelChoice[]
}

const modelsOf = ({ count, models }: Attempts, usual: ModelChoice) =>
  counts.slice(0, count).map((number) => models?.[number - 1] ?? usual)

/** The fields of a new goal that ask for attempts. */
export const describeAttempts = (attempts: Attempts, usual: ModelChoice) =>
  attempts.count > 1 && {
    attempts: attempts.count,
    compare: attempts.compare,
    attempt_models: attempts.models && modelsOf(attempts, usual),
  }

export function AttemptFields({ usual, value, onChange }: ValueProps<Attempts> & { usual: ModelChoice }) {
  const models = modelsOf(value, usual)
  return (
    <>
      <SelectField
        label={t('attempts')}
        hint={t('attemptsHint')}
        value={value.count}
        onChange={(event) => onChange({ ...value, count: Number(event.target.value) })}
      >
        {counts.map((count) => (
          <option key={count}>{count}</option>
        ))}
      </SelectField>
      {value.count > 1 && (
        <>
          <Checkbox
            label={t('compare')}
            hint={t('compareHint')}
            checked={Boolean(value.compare)}
            onChange={(event) => onChange({ ...value, compare: event.target.checked })}
          />
          <Checkbox
            label={t('ownModels')}
            checked={Boolean(value.models)}
            onChange={(event) => onChange({ ...value, models: event.target.checked ? [] : undefined })}
          />
          {value.models &&
            models.map((model, index) => (
              <fieldset key={index} className="field-group">
                <legend>{t('attempt', { number: index + 1 })}</legend>
                <ModelFields
                  value={model}
                  onChange={(chosen) => onChange({ ...value, models: models.with(index, chosen) })}
                />
              </fieldset>
            ))}
        </>
      )}
    </>
  )
}
