import './automations.css'
import { useQuery } from '@tanstack/react-query'
import { Plus } from 'lucide-react'
import { Link, Route, Switch } from 'wouter'
import { navigate } from 'wouter/use-browser-location'
import { routes } from '../platform/routes'
import { Scroller } from '../ui/Frame'
import { Page } from '../ui/Page'
import { Badge, type Tone } from '../ui/States'
import { Tabs } from '../ui/Tabs'
import { AutomationList, Templates } from './AutomationList'
import { AutomationPage } from './AutomationPage'
import { EditAutomation, NewAutomation } from './Editor'
import { Inbox } from './Inbox'
import { noticesQuery, useInboxCount } from './inboxQuery'
import { Notices } from './Notices'
import { t } from './strings'

const tabs = ['inbox', 'notices', 'templates'] as const

/** All that is under routes.automations. */
export function AutomationsPage() {
  return (
    <Switch>
      <Route path="/automations/new">
        <NewAutomation />
      </Route>
      <Route path="/automations/:id/edit">{({ id }) => <EditAutomation key={id} id={id} />}</Route>
      <Route path="/automations/:id?">
        {({ id }) => {
          const tab = tabs.find((name) => name === id)
          return id && !tab ? <AutomationPage key={id} id={id} /> : <Home tab={tab ?? 'all'} />
        }}
      </Route>
    </Switch>
  )
}

const counted = (label: string, count: number, tone: Tone) => (
  <>
    {label} {count > 0 && <Badge tone={tone}>{count}</Badge>}
  </>
)

function Home({ tab }: { tab: 'all' | (typeof tabs)[number] }) {
  const waiting = useInboxCount()
  const unread = useQuery(noticesQuery).data?.filter(({ read }) => !read).length ?? 0
  const create = (
    <Link className="button primary" href={routes.newAutomation()}>
      <Plus />
      {t('newAutomation')}
    </Link>
  )
  const templates = (
    <Scroller label={t('templates')}>
      <div className="narrow">
        <Templates />
      </div>
    </Scroller>
  )
  return (
    <Page title={t('automations')} actions={create}>
      <Tabs
        label={t('automations')}
        value={tab}
        onChange={(chosen) => navigate(routes.automations(chosen === 'all' ? undefined : chosen), { replace: true })}
        tabs={[
          { value: 'all', label: t('all'), content: <AutomationList /> },
          { value: 'inbox', label: counted(t('inbox'), waiting, 'warning'), content: <Inbox /> },
          { value: 'notices', label: counted(t('notices'), unread, 'accent'), content: <Notices /> },
          { value: 'templates', label: t('templates'), content: templates },
        ]}
      />
    </Page>
  )
}
