import { useQuery } from '@tanstack/react-query'
import { ToggleGroup } from 'radix-ui'
import { useId } from 'react'
import { LinesField, type ValueProps } from '../goals/Fields'
import { errorText } from '../i18n/errors'
import { Checkbox, Choices, Segmented, SelectField, TextField } from '../ui/Field'
import { Callout } from '../ui/States'
import { ConnectionFields } from './ConnectionFields'
import { toTimetable, type Form, type ScheduleForm } from './form'
import { previewQuery, type Timetable } from './queries'
import { formatDue, weekdays } from './triggers'
import { t } from './triggerStrings'

export function TriggerFields({ form, set }: { form: Form; set: (change: Partial<Form>) => void }) {
  if (form.reminder) return <ScheduleFields value={form.schedule} onChange={(schedule) => set({ schedule })} />
  return (
    <>
      <Segmented
        label={t('trigger')}
        value={form.kind}
        options={(['schedule', 'files', 'connection', 'webhook', 'manual'] as const).map((value) => ({
          value,
          label: t(value),
        }))}
        onChange={(kind) => set({ kind })}
      />
      {form.kind === 'schedule' && <ScheduleFields value={form.schedule} onChange={(schedule) => set({ schedule })} />}
      {form.kind === 'files' && (
        <LinesField
          required
          label={t('patterns')}
          hint={t('patternsHint')}
          value={form.patterns}
          onChange={(patterns) => set({ patterns })}
        />
      )}
      {form.kind === 'connection' && (
        <ConnectionFields value={form.connection} onChange={(connection) => set({ connection })} />
      )}
      {form.kind === 'webhook' && (
        <>
          <Choices
            label={t('auth')}
            value={form.auth}
            options={(['bearer', 'hmac'] as const).map((value) => ({
              value,
              label: t(value),
              hint: t(`${value}Hint`),
            }))}
            onChange={(auth) => set({ auth })}
          />
          <p className="muted small">{t('webhookHint')}</p>
        </>
      )}
      {form.kind === 'manual' && <p className="muted">{t('manualHint')}</p>}
    </>
  )
}

const repeats = ['once', 'minute', 'hour', 'day', 'weekday', 'week', 'month', 'cron'] as const
const upTo = (last: number) => Array.from({ length: last }, (_, index) => index + 1)
const divisors = (whole: number) => upTo(whole - 1).filter((number) => whole % number === 0)

function NumberChoice({ label, among, value, onChange }: ValueProps<number> & { label: string; among: number[] }) {
  return (
    <SelectField label={label} value={value} onChange={(event) => onChange(Number(event.target.value))}>
      {among.map((number) => (
        <option key={number}>{number}</option>
      ))}
    </SelectField>
  )
}

function ScheduleFields({ value, onChange }: ValueProps<ScheduleForm>) {
  const zones = useId()
  const set = (change: Partial<ScheduleForm>) => onChange({ ...value, ...change })
  const timetable = toTimetable(value)
  const preview = useQuery({ ...previewQuery(timetable), enabled: timetable.once !== '' })
  const { every } = value
  const repeat = (chosen: ScheduleForm['every']) =>
    set({
      every: chosen,
      interval: chosen === 'minute' ? 15 : 1,
      cron: value.cron || (chosen === 'cron' && preview.data?.cron) || '',
    })
  return (
    <>
      <div className="field-row">
        <SelectField
          label={t('repeat')}
          value={every}
          onChange={(event) => repeat(event.target.value as ScheduleForm['every'])}
        >
          {repeats.map((choice) => (
            <option key={choice} value={choice}>
              {t(`repeat_${choice}`)}
            </option>
          ))}
        </SelectField>
        {(every === 'minute' || every === 'hour') && (
          <NumberChoice
            label={t(`${every}sApart`)}
            among={divisors(every === 'minute' ? 60 : 24)}
            value={value.interval}
            onChange={(interval) => set({ interval })}
          />
        )}
        {every === 'month' && (
          <NumberChoice label={t('dayOfMonth')} among={upTo(28)} value={value.day} onChange={(day) => set({ day })} />
        )}
        {'at' in timetable && (
          <TextField
            required
            type="time"
            label={t('at')}
            value={value.at}
            onChange={(event) => set({ at: event.target.value })}
          />
        )}
        {every === 'once' && (
          <TextField
            required
            type="datetime-local"
            label={t('onceAt')}
            value={value.once}
            onChange={(event) => set({ once: event.target.value })}
          />
        )}
        {every === 'cron' && (
          <TextField
            required
            className="mono"
            label={t('cron')}
            hint={t('cronHint')}
            value={value.cron}
            onChange={(event) => set({ cron: event.target.value })}
          />
        )}
        <TextField
          label={t('zone')}
          placeholder={t('machineZone')}
          list={zones}
          value={value.zone}
          onChange={(event) => set({ zone: event.target.value })}
        />
        <datalist id={zones}>
          {Intl.supportedValuesOf('timeZone').map((zone) => (
            <option key={zone}>{zone}</option>
          ))}
        </datalist>
      </div>
      {every === 'week' && (
        <ToggleGroup.Root
          type="multiple"
          className="weekdays"
          aria-label={t('weekdays')}
          value={value.weekdays}
          onValueChange={(days) => days.length > 0 && set({ weekdays: days as NonNullable<Timetable['weekdays']> })}
        >
          {weekdays.map((day) => (
            <ToggleGroup.Item key={day} value={day} className="button secondary">
              {t(day)}
            </ToggleGroup.Item>
          ))}
        </ToggleGroup.Root>
      )}
      {preview.error ? (
        <Callout tone="warning" role="status">
          {errorText(preview.error)}
        </Callout>
      ) : (
        <div className="next-runs small">
          <span className="muted">{t('nextRuns')}</span>
          <ol className="plain-list" aria-label={t('nextRuns')}>
            {timetable.once !== '' &&
              preview.data?.next.map(({ at, shifted }) => (
                <li key={at}>
                  {formatDue(at, true)} {shifted && <span className="caution">{t('shifted')}</span>}
                </li>
              ))}
          </ol>
        </div>
      )}
      {every !== 'once' && (
        <Checkbox
          label={t('catchUp')}
          hint={t('catchUpHint')}
          checked={value.catch_up === 'once'}
          onChange={(event) => set({ catch_up: event.target.checked ? 'once' : 'skip' })}
        />
      )}
    </>
  )
}
