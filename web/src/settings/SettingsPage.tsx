import './settings.css'
import {
  Cpu,
  Database,
  FolderCheck,
  Globe,
  Laptop,
  ListChecks,
  MonitorCheck,
  ScrollText,
  SlidersHorizontal,
} from 'lucide-react'
import { Redirect, useRoute } from 'wouter'
import { routes } from '../platform/routes'
import { SectionedPage } from '../ui/SectionedPage'
import { Audit } from './Audit'
import { Data } from './Data'
import { Device } from './Device'
import { Diagnostics } from './Diagnostics'
import { Folders } from './Folders'
import { General } from './General'
import { Providers } from './Providers'
import { Rules } from './Rules'
import { t } from './strings'
import { Web } from './Web'

const sections = [
  { name: 'general', Icon: SlidersHorizontal, Content: General },
  { name: 'providers', Icon: Cpu, Content: Providers },
  { name: 'device', Icon: Laptop, Content: Device },
  { name: 'folders', Icon: FolderCheck, Content: Folders },
  { name: 'rules', Icon: ListChecks, Content: Rules },
  { name: 'web', Icon: Globe, Content: Web },
  { name: 'audit', Icon: ScrollText, Content: Audit },
  { name: 'data', Icon: Database, Content: Data },
  { name: 'machine', Icon: MonitorCheck, Content: Diagnostics },
] as const

/** Settings, at routes.settings. */
export function SettingsPage() {
  const [, params] = useRoute('/settings/:section')
  const section = sections.find(({ name }) => name === (params?.section ?? 'general'))
  if (!section) return <Redirect replace to={routes.settings()} />
  return (
    <SectionedPage
      title={t('settings')}
      label={t('sections')}
      current={section.name}
      sections={sections.map(({ name, Icon }) => ({ name, label: t(name), icon: Icon, href: routes.settings(name) }))}
    >
      <section.Content />
    </SectionedPage>
  )
}
