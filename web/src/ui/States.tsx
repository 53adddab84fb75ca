import { CircleAlert, CircleCheck, Info, TriangleAlert, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import { errorText } from '../i18n/errors'
import { Button, Spinner } from './Button'
import { t } from './strings'

export type Tone = 'neutral' | 'accent' | 'success' | 'warning' | 'danger'

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  )
}

const icons = { neutral: Info, accent: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert }

export function Callout({
  tone = 'neutral',
  action,
  role,
  children,
}: {
  tone?: Tone
  action?: ReactNode
  role?: 'alert' | 'status'
  children: ReactNode
}) {
  const Icon = icons[tone]
  return (
    <div className="callout" data-tone={tone} role={role}>
      <Icon />
      <div className="grow">{children}</div>
      {action}
    </div>
  )
}

export function EmptyState({
  icon: Icon,
  title,
  action,
  children,
}: {
  icon?: LucideIcon
  title: string
  action?: ReactNode
  children?: ReactNode
}) {
  return (
    <div className="state">
      {Icon && <Icon />}
      <p className="state-title">{title}</p>
      {children && <p className="muted">{children}</p>}
      {action}
    </div>
  )
}

export function Loading() {
  return (
    <div className="state loading" role="status" aria-label={t('loading')}>
      <Spinner />
    </div>
  )
}

/** Stands in for content that could not be loaded. */
export function ErrorState({ error, onRetry }: { error: unknown; onRetry?: () => void }) {
  return (
    <EmptyState
      icon={CircleAlert}
      title={t('failed')}
      action={onRetry && <Button onClick={() => onRetry()}>{t('retry')}</Button>}
    >
      <span role="alert">{errorText(error)}</span>
    </EmptyState>
  )
}

/** Stands in for content that has not come: it is loading, or has failed to. */
export const Pending = ({ error, onRetry }: { error: unknown; onRetry: () => void }) =>
  error ? <ErrorState error={error} onRetry={onRetry} /> : <Loading />

/** A form's failure; nothing when there is none. */
export function ErrorNote({ error }: { error: unknown }) {
  return error ? (
    <Callout tone="danger" role="alert">
      {errorText(error)}
    </Callout>
  ) : null
}

/** Says what of the user's a form is about to replace or delete. */
export const LossWarning = ({ children }: { children: ReactNode }) => (
  <Callout tone="warning" role="status">
    {children}
  </Callout>
)
