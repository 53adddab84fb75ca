// The fields that a goal and an automation have in common.
import { useQuery } from '@tanstack/react-query'
import { FolderOpen, Plus } from 'lucide-react'
import { providersQuery, workspacesQuery } from '../api/resources'
import type { Approval } from '../api/types'
import { serviceName } from '../providers/names'
import { ModelField } from '../settings/ModelField'
import { Button } from '../ui/Button'
import { showDialog } from '../ui/dialogs'
import { SelectField, TextArea, TextField } from '../ui/Field'
import { approvalModes } from '../workspaces/approvalModes'
import { FolderDialog } from '../workspaces/FolderDialog'
import { FolderSelect } from '../workspaces/FolderSelect'
import { describeAmounts, parseLimit, typeBudget, type Amounts, type TypedBudget, type Unit } from './budget'
import { t } from './fieldStrings'
import { lines } from './lines'
import { suggestionsQuery } from './queries'

export interface ValueProps<Value> {
  value: Value
  onChange: (value: Value) => void
}

export function LinesField({
  value,
  onChange,
  ...rest
}: ValueProps<string> & { label: string; hint: string; placeholder?: string; required?: boolean }) {
  return (
    <TextArea
      className="mono lines-field"
      rows={2}
      spellCheck={false}
      autoCapitalize="off"
      value={value}
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  )
}

export function FolderField({ value, onChange, required }: ValueProps<string> & { required: boolean }) {
  const { data: known } = useQuery(workspacesQuery)
  const trusted = known?.filter(({ missing }) => !missing).map(({ path }) => path) ?? []
  const untrusted = known && value && !trusted.includes(value)
  const open = () =>
    showDialog((close) => <FolderDialog workspace={untrusted ? value : undefined} onPick={onChange} onClose={close} />)
  return (
    <div className="field-with-button">
      <FolderSelect
        folders={[...new Set([...trusted, value])].filter(Boolean)}
        label={t('folder')}
        required={required}
        error={untrusted ? t('untrusted') : undefined}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      >
        <option value="">{t(required ? 'chooseFolder' : 'noFolder')}</option>
      </FolderSelect>
      <Button icon={FolderOpen} onClick={open}>
        {t(untrusted ? 'trust' : 'otherFolder')}
      </Button>
    </div>
  )
}

export interface ModelChoice {
  provider?: string
  model?: string
}

/** Until the user chooses, it shows the default provider and its model, and leaves the choice empty. */
export function ModelFields({ value, onChange }: ValueProps<ModelChoice>) {
  const { data: providers = [] } = useQuery(providersQuery)
  const saved = providers.find((provider) => (value.provider ? provider.name === value.provider : provider.default))
  const provider = value.provider ?? saved?.name ?? ''
  return (
    <div className="field-row">
      <SelectField
        label={t('provider')}
        value={provider}
        onChange={(event) => onChange({ provider: event.target.value })}
      >
        {[...new Set([...providers.map(({ name }) => name), provider])].map((name) => (
          <option key={name} value={name}>
            {serviceName(name)}
          </option>
        ))}
      </SelectField>
      {provider && (
        <ModelField
          provider={provider}
          value={value.model ?? saved?.model ?? ''}
          onChange={(model) => onChange({ provider, model })}
        />
      )}
    </div>
  )
}

/** Until the user chooses, it shows the folder's mode. */
export function ApprovalField({
  workspace,
  value,
  onChange,
}: ValueProps<Approval | undefined> & { workspace: string }) {
  const trust = useQuery(workspacesQuery).data?.find(({ path }) => path === workspace)
  const shown = value ?? trust?.approval ?? 'ask'
  return (
    <SelectField
      label={t('approval')}
      hint={approvalModes().find((mode) => mode.value === shown)?.hint}
      value={shown}
      onChange={(event) => onChange(event.target.value as Approval)}
    >
      {approvalModes().map((mode) => (
        <option key={mode.value} value={mode.value}>
          {mode.label}
        </option>
      ))}
    </SelectField>
  )
}

export function ChecksField({ workspace, value, onChange }: ValueProps<string> & { workspace: string }) {
  const given = lines(value)
  const suggested = useQuery(suggestionsQuery(workspace)).data?.checks.filter(({ command }) => !given.includes(command))
  return (
    <>
      <LinesField
        label={t('checks')}
        hint={t(given.length > 0 ? 'checksHint' : 'noChecksHint')}
        value={value}
        onChange={onChange}
      />
      {!!suggested?.length && (
        <div className="suggested">
          <span className="muted small">{t('suggested')}</span>
          {suggested.map(({ command, source }) => (
            <Button
              key={command}
              small
              icon={Plus}
              title={t('suggestedBy', { source })}
              aria-label={t('addCheck', { command })}
              onClick={() => onChange([...given, command].join('\n'))}
            >
              <code className="truncate">{command}</code>
            </Button>
          ))}
        </div>
      )}
    </>
  )
}

export function MayChangeField({ value = '', onChange }: { value?: string; onChange: (value: string) => void }) {
  return <LinesField label={t('mayChange')} hint={t('mayChangeHint')} value={value} onChange={onChange} />
}

interface BudgetFieldsProps extends ValueProps<TypedBudget> {
  legend: string
  hint?: string
  units: readonly Unit[]
  /** What a blank field stands for. */
  blank?: string
  /** The budget that holds when every field is blank. */
  fallback?: Amounts
}

export function BudgetFields({
  legend,
  hint,
  units,
  blank = t('noLimit'),
  fallback,
  value,
  onChange,
}: BudgetFieldsProps) {
  const implied = units.some((unit) => value[unit]?.trim()) ? undefined : fallback
  return (
    <fieldset className="field-group">
      <legend>{legend}</legend>
      <div className="field-row budget-row">
        {units.map((unit) => {
          const error = Number.isNaN(parseLimit(unit, value[unit]))
            ? t(unit === 'tokens' || unit === 'steps' ? 'notWhole' : 'notANumber')
            : ''
          return (
            <TextField
              key={unit}
              ref={(input) => input?.setCustomValidity(error)}
              label={t(`field_${unit}`)}
              inputMode="decimal"
              placeholder={typeBudget(implied)[unit] || blank}
              error={error}
              value={value[unit] ?? ''}
              onChange={(event) => onChange({ ...value, [unit]: event.target.value })}
            />
          )
        })}
      </div>
      {implied && <p className="muted small">{t('implied', { budget: describeAmounts(implied) })}</p>}
      {hint && <p className="muted small">{hint}</p>}
    </fieldset>
  )
}
