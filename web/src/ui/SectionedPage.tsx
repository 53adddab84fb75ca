import type { LucideIcon } from 'lucide-react'
import { useEffect, useRef, type ReactNode } from 'react'
import { Link } from 'wouter'
import { Page } from './Page'

interface SectionedPageProps {
  title: string
  /** Names the list of sections. */
  label: string
  sections: { name: string; label: string; icon: LucideIcon; href: string; badge?: ReactNode }[]
  current: string
  actions?: ReactNode
  children: ReactNode
}

/** A page that lists its sections beside the current one, or where it is narrow, above it. */
export function SectionedPage({ title, label, sections, current, actions, children }: SectionedPageProps) {
  const nav = useRef<HTMLElement>(null)
  useEffect(() => {
    if (current) nav.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' })
  }, [current])
  return (
    <Page title={title} actions={actions}>
      <div className="settings">
        <nav ref={nav} className="settings-nav" aria-label={label}>
          {sections.map((section) => (
            <Link key={section.name} href={section.href} aria-current={section.name === current ? 'page' : undefined}>
              <section.icon />
              <span className="grow">{section.label}</span>
              {section.badge}
            </Link>
          ))}
        </nav>
        <div
          key={current}
          className="settings-content"
          role="region"
          aria-label={sections.find(({ name }) => name === current)?.label}
          tabIndex={0}
        >
          {children}
        </div>
      </div>
    </Page>
  )
}
