import { useQuery } from '@tanstack/react-query'
import { ChevronDown, Folder, FolderOpen, MessageSquare } from 'lucide-react'
import { useLayoutEffect } from 'react'
import { useSearchParams } from 'wouter'
import { navigate } from 'wouter/use-browser-location'
import { workspacesQuery } from '../api/resources'
import { routes } from '../app/routes'
import { Composer } from '../composer/Composer'
import { clearDraft, getDraft, setDraft, type Draft } from '../composer/drafts'
import { startConversation } from '../composer/send'
import { rememberWorkspace, useUpcoming } from '../conversations/upcoming'
import { baseName } from '../i18n/format'
import { FolderDialog } from '../onboarding/FolderDialog'
import { useCommands } from '../palette/commands'
import { Button } from '../ui/Button'
import { showDialog } from '../ui/dialogs'
import { Menu, MenuChoices, MenuItem, MenuSeparator } from '../ui/Menu'
import { ChatFrame } from './ChatFrame'
import { Notices } from './Notices'
import { t } from './strings'

const openFolder = () => showDialog((close) => <FolderDialog onPick={rememberWorkspace} onClose={close} />)

async function start(draft: Draft) {
  const { id } = await startConversation(draft, useUpcoming.getState())
  useUpcoming.setState({ settings: {} })
  if (location.pathname !== routes.newConversation()) return
  // What was typed while the conversation was being made goes along into it.
  setDraft(id, getDraft(undefined))
  clearDraft(undefined)
  navigate(routes.conversation(id))
}

export function NewConversationPage() {
  const { workspace, settings } = useUpcoming()
  const named = useSearchParams()[0].get('workspace')
  useLayoutEffect(() => {
    if (!named) return
    rememberWorkspace(named)
    navigate(routes.newConversation(), { replace: true })
  }, [named])
  useCommands([{ label: t('openFolder'), icon: FolderOpen, slash: 'folder', run: openFolder }], 1)
  return (
    <ChatFrame title={t('newConversation')} workspace={workspace}>
      <div className="dock welcome">
        <div className="welcome-heading">
          <h2>{t('greeting')}</h2>
          <FolderMenu workspace={workspace} />
        </div>
        <Notices workspace={workspace} />
        <Composer
          workspace={workspace}
          settings={settings}
          onSettings={(next) => useUpcoming.setState({ settings: next })}
          onSend={start}
        />
      </div>
    </ChatFrame>
  )
}

function FolderMenu({ workspace }: { workspace: string }) {
  const { data: trusted = [] } = useQuery(workspacesQuery)
  const paths = new Set(
    [...trusted.filter(({ missing }) => !missing).map(({ path }) => path), workspace].filter(Boolean),
  )
  const options = [
    ...[...paths].map((path) => ({ value: path, label: baseName(path), hint: path })),
    { value: '', label: t('noFolder'), hint: t('noFolderHint') },
  ]
  const name = baseName(workspace) || t('noFolder')
  const trigger = (
    <Button icon={workspace ? Folder : MessageSquare} aria-label={t('folderNamed', { name })}>
      <span className="truncate">{name}</span>
      <ChevronDown />
    </Button>
  )
  return (
    <Menu trigger={trigger}>
      <MenuChoices label={t('folder')} value={workspace} options={options} onChange={rememberWorkspace} />
      <MenuSeparator />
      <MenuItem icon={FolderOpen} onSelect={openFolder}>
        {t('openFolder')}
      </MenuItem>
    </Menu>
  )
}
