import './connections.css'
import { navigate } from 'wouter/use-browser-location'
import { FolderChoice, FolderNotice, useFolder } from '../extensions/folder'
import { routes } from '../platform/routes'
import { Page } from '../ui/Page'
import { Servers } from './Servers'
import { Relay } from './services/Relay'
import { Services } from './services/Services'
import { t } from './strings'

/** What Ambit is connected to, at routes.connections. Each kind of connection is a section. */
export function ConnectionsPage() {
  const workspace = useFolder()
  return (
    <Page
      title={t('connections')}
      actions={<FolderChoice onChange={(chosen) => navigate(routes.connections(chosen))} />}
    >
      <div className="settings">
        <div
          key={workspace}
          className="settings-content connections"
          role="region"
          aria-label={t('connections')}
          tabIndex={0}
        >
          <FolderNotice />
          <Services />
          <Servers workspace={workspace} />
          <Relay />
        </div>
      </div>
    </Page>
  )
}
