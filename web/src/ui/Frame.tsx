// The parts of list and detail pages.
import type { KeyboardEvent, ReactNode } from 'react'
import { formatAgo, formatDateTime } from '../i18n/format'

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
