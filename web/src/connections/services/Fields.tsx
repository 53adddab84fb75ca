import type { ClipboardEvent } from 'react'
import { inLanguage } from '../../i18n'
import { Checkbox, SelectField, TextField } from '../../ui/Field'
import { Callout } from '../../ui/States'
import type { Saved } from './queries'
import { t } from './strings'
import { isUnusual, initialValue, type Field, type TypedValues } from './values'

interface FieldsProps {
  fields: Field[]
  saved?: Saved
  typed: TypedValues
  onChange: (typed: TypedValues) => void
}

/** A service's fields, as the server declares them. */
export function Fields({ fields, saved, typed, onChange }: FieldsProps) {
  return fields.map((field) => {
    const Input = field.secret ? Secret : field.choices ? Choice : Plain
    const label = inLanguage(field.label)
    return (
      <Input
        key={field.name}
        field={field}
        saved={saved}
        label={field.optional ? t('optional', { label }) : label}
        hint={field.hint && inLanguage(field.hint)}
        value={typed[field.name]}
        onChange={(value) => onChange({ ...typed, [field.name]: value })}
      />
    )
  })
}

interface InputProps {
  field: Field
  saved?: Saved
  label: string
  hint?: string
  value: string | undefined
  onChange: (value: string | undefined) => void
}

function Plain({ field, saved, value = initialValue(field, saved), onChange, ...words }: InputProps) {
  return (
    <TextField
      {...words}
      className="mono"
      required={!field.optional && !field.default}
      placeholder={field.default}
      value={value}
      onChange={({ target }) => onChange(target.value)}
    />
  )
}

function Choice({ field, saved, value = initialValue(field, saved), onChange, ...words }: InputProps) {
  const departs = isUnusual(field, value) && value !== initialValue(field, saved)
  return (
    <>
      <SelectField
        {...words}
        required={!field.optional}
        value={value}
        onChange={({ target }) => onChange(target.value)}
      >
        {!field.default && <option aria-label={t('none')} />}
        {field.choices?.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </SelectField>
      {departs && (
        <Callout key={value} tone="warning">
          <Checkbox required label={t('deliberate', { value, usual: field.default ?? '' })} />
        </Callout>
      )}
    </>
  )
}

function Secret({ field, saved, value, onChange, ...words }: InputProps) {
  const kept = saved?.secrets.includes(field.name)
  // A field of one line would drop or replace the line ends of a key file.
  const pasteWhole = (event: ClipboardEvent) => {
    const text = event.clipboardData.getData('text/plain')
    if (!text.trim().includes('\n')) return
    event.preventDefault()
    onChange(text)
  }
  return (
    <>
      <TextField
        {...words}
        type="password"
        className="mono"
        required={!field.optional && !kept}
        disabled={value === ''}
        placeholder={kept && value !== '' ? t('secretKept') : undefined}
        value={value ?? ''}
        onPaste={pasteWhole}
        onChange={({ target }) => onChange(target.value || undefined)}
      />
      {kept && field.optional && (
        <Checkbox
          className="small"
          label={t('forgetSecret', { label: inLanguage(field.label) })}
          checked={value === ''}
          onChange={({ target }) => onChange(target.checked ? '' : undefined)}
        />
      )}
    </>
  )
}
