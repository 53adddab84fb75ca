import './chat.css'
import { PanelRight } from 'lucide-react'
import { lazy, type ReactNode } from 'react'
import { ActiveExtensionsButton } from '../skills/ExtensionNotices'
import { IconButton } from '../ui/Button'
import { Column } from '../ui/Column'
import { useCommands } from '../ui/commands'
import { toggleColumn, useColumn } from '../ui/layout'
import { Page } from '../ui/Page'
import { t } from './strings'

const SidePanel = lazy(async () => ({ default: (await import('../files/SidePanel')).SidePanel }))

interface ChatFrameProps {
  title: string
  workspace: string
  conversation?: string
  detail?: ReactNode
  actions?: ReactNode
  children: ReactNode
}

/** The middle column and, with a workspace, the right one. */
export function ChatFrame({ title, workspace, conversation, detail, actions, children }: ChatFrameProps) {
  const { open } = useColumn('panel')
  const toggle = () => toggleColumn('panel')
  useCommands([Boolean(workspace) && { label: t('togglePanel'), icon: PanelRight, chord: 'Mod+E', run: toggle }], 1)
  const button = workspace && (
    <IconButton icon={PanelRight} label={t('panel')} chord="Mod+E" aria-expanded={open} onClick={toggle} />
  )
  return (
    <>
      <Page
        title={title}
        detail={detail}
        actions={
          <>
            {actions}
            <ActiveExtensionsButton workspace={workspace} />
            {button}
          </>
        }
      >
        {children}
      </Page>
      {workspace && (
        <Column name="panel" label={t('panel')}>
          <SidePanel workspace={workspace} conversation={conversation} />
        </Column>
      )}
    </>
  )
}
