import { PanelLeft } from 'lucide-react'
import type { ReactNode } from 'react'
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

/** A route's frame: a title bar over a column that fills the rest. The content does its own scrolling. */
export function Page({ title, detail, actions, children }: PageProps) {
  const sidebar = useColumn('sidebar')
  return (
    <main className="page">
      <header className="page-header">
        {(sidebar.drawer || !sidebar.open) && (
          <IconButton icon={PanelLeft} label={t('showSidebar')} chord="Mod+B" onClick={() => toggleColumn('sidebar')} />
        )}
        <h1 className="truncate">{title}</h1>
        {detail}
        <div className="page-actions">{actions}</div>
      </header>
      {children}
    </main>
  )
}
