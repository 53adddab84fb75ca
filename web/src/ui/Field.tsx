import clsx from 'clsx'
import { RadioGroup } from 'radix-ui'
import { useId, type ComponentProps, type ReactNode } from 'react'

interface Labelled {
  label: string
  hint?: ReactNode
  error?: string
  /** Keeps the label for screen readers only. */
  hideLabel?: boolean
}

function useField({ label, hint, error, hideLabel }: Labelled, className?: string) {
  const id = useId()
  const control = {
    id,
    className: clsx('input', className),
    'aria-invalid': error ? true : undefined,
    'aria-describedby': error || hint ? `${id}-note` : undefined,
  }
  const wrap = (input: ReactNode) => (
    <div className="field">
      <label htmlFor={id} className={clsx(hideLabel && 'visually-hidden')}>
        {label}
      </label>
      {input}
      {(error || hint) && (
        <p id={`${id}-note`} className={error ? 'field-error' : 'muted small'} role={error ? 'alert' : undefined}>
          {error || hint}
        </p>
      )}
    </div>
  )
  return [control, wrap] as const
}

export function TextField({ label, hint, error, hideLabel, className, ...rest }: Labelled & ComponentProps<'input'>) {
  const [control, wrap] = useField({ label, hint, error, hideLabel }, className)
  return wrap(<input autoComplete="off" spellCheck={false} {...control} {...rest} />)
}

export function TextArea({ label, hint, error, hideLabel, className, ...rest }: Labelled & ComponentProps<'textarea'>) {
  const [control, wrap] = useField({ label, hint, error, hideLabel }, className)
  return wrap(<textarea rows={3} {...control} {...rest} />)
}

export function SelectField({
  label,
  hint,
  error,
  hideLabel,
  className,
  ...rest
}: Labelled & ComponentProps<'select'>) {
  const [control, wrap] = useField({ label, hint, error, hideLabel }, className)
  return wrap(<select {...control} {...rest} />)
}

export function Checkbox({
  label,
  hint,
  className,
  ...rest
}: { label: ReactNode; hint?: ReactNode } & ComponentProps<'input'>) {
  return (
    <label className={clsx('check', className)}>
      <input type="checkbox" {...rest} />
      <span className="grow">
        {label}
        {hint && <span className="check-hint">{hint}</span>}
      </span>
    </label>
  )
}

/** The browser's file dialog, which a button opens by clicking this. The same file can be chosen twice. */
export function FileInput({ onChoose, ...rest }: { onChoose: (files: File[]) => void } & ComponentProps<'input'>) {
  return (
    <input
      hidden
      type="file"
      onChange={({ target }) => {
        onChoose([...(target.files ?? [])])
        target.value = ''
      }}
      {...rest}
    />
  )
}

export interface ChoiceProps<Value extends string> {
  label: string
  value: Value | undefined
  options: { value: Value; label: ReactNode; hint?: ReactNode }[]
  onChange: (value: Value) => void
}

/** One of a few options that each need a sentence. */
export function Choices<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>) {
  const name = useId()
  return (
    <fieldset className="choices">
      <legend>{label}</legend>
      {options.map((option) => (
        <Checkbox
          key={option.value}
          type="radio"
          className="choice"
          name={name}
          label={option.label}
          hint={option.hint}
          checked={option.value === value}
          onChange={() => onChange(option.value)}
        />
      ))}
    </fieldset>
  )
}

/** One of a few short options. */
export function Segmented<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>) {
  return (
    <RadioGroup.Root
      className="segmented"
      aria-label={label}
      value={value}
      onValueChange={(chosen) => onChange(chosen as Value)}
    >
      {options.map((option) => (
        <RadioGroup.Item key={option.value} value={option.value}>
          {option.label}
        </RadioGroup.Item>
      ))}
    </RadioGroup.Root>
  )
}
