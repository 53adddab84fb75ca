import './settings.css'
import {
  Cpu,
  Database,
  FolderCheck,
  Globe,
  ListChecks,
  MonitorCheck,
  ScrollText,
  SlidersHorizontal,
} from 'lucide-react'
import { useEffect, useRef } from 'react'
import { Link, Redirect, useRoute } from 'wouter'
import { routes } from '../app/routes'
import { Page } from '../ui/Page'
import { Audit } from './Audit'
import { Data } from './Data'
import { Folders } from './Folders'
import { General } from './General'
import { Machine } from './Machine'
import { Providers } from './Providers'
import { Rules } from './Rules'
import { t } from './strings'
import { Web } from './Web'

const sections = [
  { name: 'general', Icon: SlidersHorizontal, Content: General },
  { name: 'providers', Icon: Cpu, Content: Providers },
  { name: 'folders', Icon: FolderCheck, Content: Folders },
  { name: 'rules', Icon: ListChecks, Content: Rules },
  { name: 'web', Icon: Globe, Content: Web },
  { name: 'audit', Icon: ScrollText, Content: Audit },
  { name: 'data', Icon: Database, Content: Data },
  { name: 'machine', Icon: MonitorCheck, Content: Machine },
] as const

/** Settings, at routes.settings. */
export function SettingsPage() {
  const [, params] = useRoute('/settings/:section')
  const section = sections.find(({ name }) => name === (params?.section ?? 'general'))
  const nav = useRef<HTMLElement>(null)
  useEffect(() => {
    if (section) nav.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' })
  }, [section])
  if (!section) return <Redirect replace to={routes.settings()} />
  return (
    <Page title={t('settings')}>
      <div className="settings">
        <nav ref={nav} className="settings-nav" aria-label={t('sections')}>
          {sections.map(({ name, Icon }) => (
            <Link key={name} href={routes.settings(name)} aria-current={name === section.name ? 'page' : undefined}>
              <Icon />
              {t(name)}
            </Link>
          ))}
        </nav>
        <div key={section.name} className="settings-content" role="region" aria-label={t(section.name)} tabIndex={0}>
          <section.Content />
        </div>
      </div>
    </Page>
  )
}
