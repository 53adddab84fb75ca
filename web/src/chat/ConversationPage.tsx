import { useQuery } from '@tanstack/react-query'
import { FileDiff, Folder, FoldVertical, MessageSquareOff, Undo2 } from 'lucide-react'
import { useLayoutEffect, useMemo } from 'react'
import { Link, useSearchParams } from 'wouter'
import { hasCode } from '../api/error'
import { openLog } from '../api/logs'
import { conversationQuery } from '../api/resources'
import type { Conversation, SettingsChange } from '../api/types'
import { ApprovalDock } from '../approvals/ApprovalDock'
import { Composer } from '../composer/Composer'
import { Queue } from '../composer/Queue'
import { sendMessage } from '../composer/send'
import { conversationCommands, ConversationMenu } from '../conversations/actions'
import { listedConversation, titleOf, updateConversation } from '../conversations/queries'
import { AnswersOf } from '../files/named'
import { baseName } from '../i18n/format'
import { routes } from '../platform/routes'
import { useCommands } from '../ui/commands'
import { Page } from '../ui/Page'
import { EmptyState, Pending } from '../ui/States'
import { toastError } from '../ui/toast'
import { Background } from './Background'
import { ChatFrame } from './ChatFrame'
import { GoalNotice, useGoalOf } from './GoalNotice'
import { Notices } from './Notices'
import { PlanDock } from './Plan'
import { reviewLatest, undoLatest } from './restoration'
import { t } from './strings'
import { Transcript } from './Transcript'

export function ConversationPage({ id }: { id: string }) {
  const {
    data: conversation,
    error,
    refetch,
  } = useQuery({ ...conversationQuery(id), placeholderData: () => listedConversation(id) })
  useLayoutEffect(() => openLog(id), [id])
  if (hasCode(error, 'not_found')) {
    const action = (
      <Link className="button secondary" href={routes.newConversation()}>
        {t('newConversation')}
      </Link>
    )
    return (
      <Page title={t('gone')}>
        <EmptyState icon={MessageSquareOff} title={t('gone')} action={action}>
          {t('goneLead')}
        </EmptyState>
      </Page>
    )
  }
  if (conversation) return <Chat conversation={conversation} />
  return <Page title={t('transcript')}>{<Pending error={error} onRetry={refetch} />}</Page>
}

function Chat({ conversation }: { conversation: Conversation }) {
  const { id, settings } = conversation
  const { hasFolder, takesMessages } = useGoalOf(conversation)
  const workspace = hasFolder ? conversation.workspace : ''
  const scratch = conversation.workspace === ''
  const answersOf = useMemo(() => ({ conversation: id, workspace, scratch }), [id, workspace, scratch])
  const [query] = useSearchParams()
  useCommands(
    [
      Boolean(workspace) && {
        label: t('reviewLatest'),
        icon: FileDiff,
        slash: 'changes',
        run: () => reviewLatest(conversation),
      },
      Boolean(workspace) && { label: t('undoLatest'), icon: Undo2, slash: 'undo', run: () => undoLatest(conversation) },
      takesMessages && {
        label: t('compact'),
        icon: FoldVertical,
        slash: 'compact',
        hint: t('compactHint'),
        run: (keep = '') => sendMessage(id, { text: `/compact ${keep}`, attachments: [] }),
      },
      ...conversationCommands(conversation),
    ],
    1,
  )
  const changeSettings = (change: SettingsChange) => void updateConversation(id, { settings: change }).catch(toastError)
  const folder = workspace && (
    <span className="chat-folder row muted" title={workspace}>
      <Folder />
      <span className="truncate">{baseName(workspace)}</span>
    </span>
  )
  return (
    <ChatFrame
      title={titleOf(conversation)}
      workspace={workspace}
      conversation={id}
      detail={folder}
      actions={<ConversationMenu conversation={conversation} />}
    >
      <AnswersOf value={answersOf}>
        <Transcript conversation={id} workspace={workspace} seq={Number(query.get('seq')) || undefined} />
      </AnswersOf>
      <div className="dock">
        <Notices workspace={workspace} conversation={conversation} />
        <Background conversation={id} />
        <PlanDock conversation={id} />
        <ApprovalDock conversation={conversation} />
        <Queue conversation={id} />
        {takesMessages ? (
          <Composer
            conversation={id}
            workspace={workspace}
            settings={settings}
            onSettings={changeSettings}
            onSend={(draft, delivery) => sendMessage(id, draft, delivery)}
          />
        ) : (
          <GoalNotice id={id} />
        )}
      </div>
    </ChatFrame>
  )
}
