import { Command, PanelLeft, Settings, type LucideIcon } from 'lucide-react'
import { Link, useLocation } from 'wouter'
import { useInboxCount } from '../automations/inboxQuery'
import { ConversationList } from '../conversations/ConversationList'
import { openPalette } from '../palette/Palette'
import { routes } from '../platform/routes'
import { Brand } from '../ui/Brand'
import { IconButton } from '../ui/Button'
import { Keys } from '../ui/keys'
import { closeDrawer, toggleColumn } from '../ui/layout'
import { Badge } from '../ui/States'
import { places } from './appCommands'
import { t } from './strings'

export function Sidebar() {
  return (
    <>
      <div className="sidebar-header row">
        <Brand />
        <IconButton icon={PanelLeft} label={t('hideSidebar')} chord="Mod+B" onClick={() => toggleColumn('sidebar')} />
      </div>
      <nav className="sidebar-group" aria-label={t('navigation')}>
        {places().map((place) => (
          <Place key={place.href} {...place} />
        ))}
      </nav>
      <ConversationList />
      <div className="sidebar-group sidebar-footer row">
        <Place href={routes.settings()} icon={Settings} label={t('settings')} />
        <IconButton icon={Command} label={t('commands')} chord="Mod+K" onClick={openPalette} />
      </div>
    </>
  )
}

function Place({ href, icon: Icon, label, chord }: { href: string; icon: LucideIcon; label: string; chord?: string }) {
  const [path] = useLocation()
  const current = path === href || path.startsWith(`${href}/`)
  return (
    <Link href={href} className="nav-item grow" aria-current={current ? 'page' : undefined} onClick={closeDrawer}>
      <Icon />
      <span className="grow truncate">{label}</span>
      {href === routes.automations() && <InboxCount />}
      {chord && (
        <span className="nav-chord" aria-hidden>
          <Keys chord={chord} />
        </span>
      )}
    </Link>
  )
}

function InboxCount() {
  const count = useInboxCount()
  if (count === 0) return null
  return (
    <Badge tone="warning">
      <span role="img" aria-label={t('inInbox', { count })}>
        {count}
      </span>
    </Badge>
  )
}
