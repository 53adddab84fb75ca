import { Compass } from 'lucide-react'
import { lazy, useEffect } from 'react'
import { Link, Route, Switch, useLocation, useSearch } from 'wouter'
import { ConversationPage } from '../chat/ConversationPage'
import { NewConversationPage } from '../chat/NewConversationPage'
import { usePreferences } from '../platform/preferences'
import { routes } from '../platform/routes'
import { Boundary } from '../ui/Boundary'
import { Column } from '../ui/Column'
import { useCommands, useShortcuts } from '../ui/commands'
import { closeDrawer } from '../ui/layout'
import { Page } from '../ui/Page'
import { EmptyState } from '../ui/States'
import { appCommands } from './appCommands'
import { Sidebar } from './Sidebar'
import { t } from './strings'
import { DueReminders } from './DueReminders'
import { WaitingAlerts } from './WaitingAlerts'

const ReviewPage = lazy(async () => ({ default: (await import('../review/ReviewPage')).ReviewPage }))
const WorktreePage = lazy(async () => ({ default: (await import('../chat/WorktreePage')).WorktreePage }))
const SearchPage = lazy(async () => ({ default: (await import('../search/SearchPage')).SearchPage }))
const GoalsPage = lazy(async () => ({ default: (await import('../goals/GoalsPage')).GoalsPage }))
const AutomationsPage = lazy(async () => ({
  default: (await import('../automations/AutomationsPage')).AutomationsPage,
}))
const SkillsPage = lazy(async () => ({ default: (await import('../skills/SkillsPage')).SkillsPage }))
const ConnectionsPage = lazy(async () => ({
  default: (await import('../connections/ConnectionsPage')).ConnectionsPage,
}))
const SettingsPage = lazy(async () => ({ default: (await import('../settings/SettingsPage')).SettingsPage }))

/** Conversations on the left and a page beside them. A conversation's page adds the right column. */
export function Workbench() {
  const [path] = useLocation()
  const address = path + useSearch()
  useShortcuts()
  useCommands(appCommands(usePreferences()))
  useEffect(() => {
    if (address) closeDrawer()
  }, [address])
  return (
    <div className="workbench">
      <Column name="sidebar" label={t('navigation')}>
        <Sidebar />
      </Column>
      <Boundary key={path.split('/')[1]}>
        <Switch>
          <Route path="/">
            <NewConversationPage />
          </Route>
          <Route path="/c/:id">{({ id }) => <ConversationPage key={id} id={id} />}</Route>
          <Route path="/c/:id/worktree">{({ id }) => <WorktreePage key={id} id={id} />}</Route>
          <Route path="/review">
            <ReviewPage />
          </Route>
          <Route path="/search">
            <SearchPage />
          </Route>
          <Route path="/goals/:id?/:tab?">
            <GoalsPage />
          </Route>
          <Route path="/automations/:id?/:page?">
            <AutomationsPage />
          </Route>
          <Route path="/connections">
            <ConnectionsPage />
          </Route>
          <Route path="/skills/:section?/:name?">
            <SkillsPage />
          </Route>
          <Route path="/settings/:section?">
            <SettingsPage />
          </Route>
          <Route>
            <Page title={t('notFound')}>
              <EmptyState
                icon={Compass}
                title={t('notFound')}
                action={
                  <Link className="button secondary" href={routes.newConversation()}>
                    {t('newConversation')}
                  </Link>
                }
              />
            </Page>
          </Route>
        </Switch>
      </Boundary>
      <WaitingAlerts />
      <DueReminders />
    </div>
  )
}
