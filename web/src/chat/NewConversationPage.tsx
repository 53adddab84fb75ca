import { FolderOpen } from 'lucide-react'
import { useLayoutEffect } from 'react'
import { useSearchParams } from 'wouter'
import { navigate } from 'wouter/use-browser-location'
import { Composer } from '../composer/Composer'
import { clearDraft, getDraft, setDraft, type Draft } from '../composer/drafts'
import { Queue } from '../composer/Queue'
import { startConversation } from '../composer/send'
import { changeNextConversation, rememberWorkspace, useNextConversation } from '../conversations/nextConversation'
import { routes } from '../platform/routes'
import { useCommands } from '../ui/commands'
import { Checkbox } from '../ui/Field'
import { FolderMenu, openFolder } from '../workspaces/FolderMenu'
import { ChatFrame } from './ChatFrame'
import { Notices } from './Notices'
import { t } from './strings'
import { t as worktreeText } from './worktreeStrings'

async function start(draft: Draft) {
  const id = await startConversation(draft, useNextConversation.getState())
  useNextConversation.setState({ settings: {}, worktree: undefined })
  if (location.pathname !== routes.newConversation()) return
  // What was typed while the conversation was being made goes along into it.
  setDraft(id, getDraft(undefined))
  clearDraft(undefined)
  navigate(routes.conversation(id))
}

export function NewConversationPage() {
  const { workspace, settings, worktree } = useNextConversation()
  const named = useSearchParams()[0].get('workspace')
  useLayoutEffect(() => {
    if (!named) return
    rememberWorkspace(named)
    navigate(routes.newConversation(), { replace: true })
  }, [named])
  useCommands(
    [{ label: t('openFolder'), icon: FolderOpen, slash: 'folder', run: () => openFolder(rememberWorkspace) }],
    1,
  )
  return (
    <ChatFrame title={t('newConversation')} workspace={workspace}>
      <div className="dock welcome">
        <div className="welcome-heading">
          <h2>{t('greeting')}</h2>
          <FolderMenu workspace={workspace} noneHint={t('noFolderHint')} onChange={rememberWorkspace} />
        </div>
        <Notices workspace={workspace} />
        <Queue />
        <Composer workspace={workspace} settings={settings} onSettings={changeNextConversation} onSend={start} />
        {workspace && (
          <Checkbox
            label={worktreeText('start')}
            hint={worktree ? worktreeText('startHint') : undefined}
            checked={Boolean(worktree)}
            onChange={(event) => useNextConversation.setState({ worktree: event.target.checked })}
          />
        )}
      </div>
    </ChatFrame>
  )
}
