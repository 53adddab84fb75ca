import './files.css'
import { RefreshCw, X } from 'lucide-react'
import { refresh } from '../api/queries'
import { RunList } from '../review/RunList'
import { IconButton } from '../ui/Button'
import { closeDrawer, useColumn } from '../ui/layout'
import { Tabs } from '../ui/Tabs'
import { FilesTab } from './FilesTab'
import { GitTab } from './GitTab'
import { changePanel, usePanelState, type PanelTab } from './panelState'
import { t } from './strings'

/** The content of the right column, a flex column of full height; on a narrow screen it is a drawer. */
export function SidePanel({ workspace, conversation }: { workspace: string; conversation?: string }) {
  const { tab } = usePanelState(workspace)
  const { drawer } = useColumn('panel')
  return (
    <Tabs<PanelTab>
      key={workspace}
      label={t('panel')}
      value={tab}
      onChange={(chosen) => changePanel(workspace, () => ({ tab: chosen }))}
      tabs={[
        { value: 'files', label: t('files'), content: <FilesTab workspace={workspace} conversation={conversation} /> },
        {
          value: 'changes',
          label: t('changes'),
          content: <RunList workspace={workspace} conversation={conversation} />,
        },
        { value: 'git', label: t('git'), content: <GitTab workspace={workspace} /> },
      ]}
      actions={
        <>
          <IconButton icon={RefreshCw} label={t('refresh')} onClick={() => void refresh('workspace')} />
          {drawer && <IconButton icon={X} label={t('close')} onClick={closeDrawer} />}
        </>
      }
    />
  )
}
