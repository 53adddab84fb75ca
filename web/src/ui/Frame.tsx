// The frames of list, detail and form pages.
import type { UseQueryResult } from '@tanstack/react-query'
import { ArrowLeft, SearchX } from 'lucide-react'
import type { KeyboardEvent, ReactNode } from 'react'
import { Link } from 'wouter'
import { hasCode } from '../api/error'
import { formatAgo, formatDateTime } from '../i18n/format'
import { Button } from './Button'
import { isComposing, Keys, matches } from './keys'
import { Page } from './Page'
import { EmptyState, ErrorNote, Pending } from './States'
import { t } from './strings'

export const TimeAgo = ({ time }: { time: string }) => (
  <time dateTime={time} title={formatDateTime(time)}>
    {formatAgo(time)}
  </time>
)

/** A share of a limit, as a bar. */
export function Meter({ spent, limit }: { spent: number; limit: number }) {
  const share = Math.min(spent / limit, 1)
  return (
    <span className="meter" data-tone={share >= 0.9 ? 'warning' : 'accent'}>
      <span style={{ width: `${share * 100}%` }} />
    </span>
  )
}

/** A small titled part of a page. */
export function Subsection({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="part" aria-label={title}>
      <div className="part-heading row">
        <h2 className="grow">{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  )
}

/** The one region of a page that scrolls. In it, the arrow keys go through the rows of a list. */
export function Scroller({ label, children }: { label: string; children: ReactNode }) {
  const step = (event: KeyboardEvent) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key]
    const rows = [...event.currentTarget.querySelectorAll<HTMLElement>('.list-row')]
    const at = rows.findIndex((row) => row === event.target)
    const next = by && (at >= 0 || event.target === event.currentTarget) && rows[at + by]
    if (!next) return
    event.preventDefault()
    next.focus()
  }
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- it hears the keys of the rows within
    <div className="scroller" role="region" aria-label={label} tabIndex={0} onKeyDown={step}>
      {children}
    </div>
  )
}

export function Columns({ side, children }: { side: ReactNode; children: ReactNode }) {
  return (
    <div className="columns">
      <div className="columns-main">{children}</div>
      <div className="columns-side">{side}</div>
    </div>
  )
}

interface DetailPageProps<Data> {
  query: UseQueryResult<Data>
  /** The list that it belongs to. */
  list: { title: string; href: string }
  children: (data: Data) => ReactNode
}

/** The page of one thing, which may be loading or gone. */
export function DetailPage<Data>({ query: { data, error, refetch }, list, children }: DetailPageProps<Data>) {
  const gone = hasCode(error, 'not_found')
  if (data !== undefined && !gone) return children(data)
  const back = (
    <Link className="button secondary" href={list.href}>
      <ArrowLeft />
      {list.title}
    </Link>
  )
  return (
    <Page title={list.title}>
      {gone ? (
        <EmptyState icon={SearchX} title={t('gone')} action={back} />
      ) : (
        <Pending error={error} onRetry={refetch} />
      )}
    </Page>
  )
}

interface FormPageProps {
  title: string
  /** Where Cancel leads. */
  back: string
  action: string
  /** A second way of submitting. */
  otherAction?: string
  saving: { isPending: boolean; error: unknown }
  onCancel: () => void
  onSubmit: (other: boolean) => void
  children: ReactNode
}

/** A long form, whose buttons and failure stay in view. */
export function FormPage({ title, back, action, otherAction, saving, onCancel, onSubmit, children }: FormPageProps) {
  const submit = (form: HTMLFormElement | null, other = false) => {
    if (!saving.isPending && form?.reportValidity()) onSubmit(other)
  }
  return (
    <Page title={title}>
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- it hears the keys of its fields */}
      <form
        className="form-page"
        // Enter in a field must not start work that costs money.
        onSubmit={(event) => event.preventDefault()}
        onKeyDown={(event) => {
          if (!matches(event, 'Mod+Enter') || isComposing(event)) return
          event.preventDefault()
          submit(event.currentTarget)
        }}
      >
        <div className="scroller">
          <div className="form-fields">{children}</div>
        </div>
        <footer>
          <div className="stack">
            <ErrorNote error={saving.error} />
            <div className="form-actions">
              <Link className="button ghost" href={back} onClick={onCancel}>
                {t('cancel')}
              </Link>
              {otherAction && (
                <Button onClick={(event) => submit(event.currentTarget.form, true)}>{otherAction}</Button>
              )}
              <Button variant="primary" busy={saving.isPending} onClick={(event) => submit(event.currentTarget.form)}>
                {action}
                <span className="key-hint" aria-hidden>
                  <Keys chord="Mod+Enter" />
                </span>
              </Button>
            </div>
          </div>
        </footer>
      </form>
    </Page>
  )
}
