import { PanelLeft } from 'lucide-react'
import { useEffect, type ReactNode } from 'react'
import { create } from 'zustand'
import { IconButton } from './Button'
import { toggleColumn, useColumn } from './layout'
import { t } from './strings'

interface PageProps {
  title: string
  /** Stands beside the title. */
  detail?: ReactNode
  actions?: ReactNode
  children: ReactNode
}

/** The title of the page that is open, for the tab. */
export const usePageTitle = create(() => '')

/** Gives a focus that was lost with its element to the page's title, from where Tab goes on. */
export function restoreFocus() {
  if (document.activeElement === document.body) document.querySelector<HTMLElement>('main h1[tabindex]')?.focus()
}

/** A route's frame: a title bar over a column that fills the rest. The content does its own scrolling. */
export function Page({ title, detail, actions, children }: PageProps) {
  const sidebar = useColumn('sidebar')
  useEffect(() => usePageTitle.setState(title, true), [title])
  useEffect(restoreFocus, [])
  return (
    <main className="page">
      <header className="page-header">
        {(sidebar.drawer || !sidebar.open) && (
          <IconButton icon={PanelLeft} label={t('showSidebar')} chord="Mod+B" onClick={() => toggleColumn('sidebar')} />
        )}
        <h1 className="truncate" tabIndex={-1}>
          {title}
        </h1>
        {detail}
        <div className="page-actions">{actions}</div>
      </header>
      {children}
    </main>
  )
}
