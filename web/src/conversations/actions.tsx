import { Archive, ArchiveRestore, Braces, Download, Ellipsis, Pencil, Pin, PinOff, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { navigate } from 'wouter/use-browser-location'
import { api, data, download, inConversation } from '../api/client'
import { refresh } from '../api/queries'
import type { Conversation } from '../api/types'
import { clearDraft } from '../composer/drafts'
import { routes } from '../platform/routes'
import { Button } from '../ui/Button'
import { runCommand, type Command } from '../ui/commands'
import { ConfirmDialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { TextField } from '../ui/Field'
import { Menu, MenuItem } from '../ui/Menu'
import { toast, toastError } from '../ui/toast'
import { titleOf, updateConversation } from './queries'
import { t } from './strings'

interface DialogProps {
  conversation: Conversation
  onClose: () => void
}

function RenameDialog({ conversation, onClose }: DialogProps) {
  const [title, setTitle] = useState(conversation.title)
  return (
    <ConfirmDialog
      title={t('renameTitle')}
      action={t('save')}
      disabled={!title.trim()}
      onConfirm={() => updateConversation(conversation.id, { title: title.trim() })}
      onClose={onClose}
    >
      <TextField
        label={t('title')}
        hideLabel
        maxLength={200}
        value={title}
        onChange={(event) => setTitle(event.target.value)}
      />
    </ConfirmDialog>
  )
}

function DeleteDialog({ conversation, onClose }: DialogProps) {
  const { id } = conversation
  const remove = async () => {
    await api.DELETE('/api/v1/conversations/{id}', inConversation(id))
    clearDraft(id)
    if (location.pathname === routes.conversation(id)) navigate(routes.newConversation(), { replace: true })
    // The lists of changes showed its runs' titles.
    for (const key of ['conversations', 'workspace', 'memory']) void refresh(key)
  }
  return (
    <ConfirmDialog title={t('deleteTitle')} action={t('deleteAction')} danger onConfirm={remove} onClose={onClose}>
      <p>{t('deleteLead', { title: titleOf(conversation) })}</p>
    </ConfirmDialog>
  )
}

async function exportAs(conversation: Conversation, format: 'markdown' | 'json') {
  const params = { path: { id: conversation.id }, query: { format } }
  const file = await data(api.GET('/api/v1/conversations/{id}/export', { params, parseAs: 'blob' }))
  download(file, `${titleOf(conversation).slice(0, 60)}.${format === 'json' ? 'jsonl' : 'md'}`)
}

export const setArchived = (id: string, archived: boolean) => updateConversation(id, { archived })

async function archive(id: string) {
  await setArchived(id, true)
  toast(t('wasArchived'), { action: { label: t('undo'), run: () => void setArchived(id, false).catch(toastError) } })
}

/** What can be done to a conversation, for its menu and for the palette. */
export function conversationCommands(conversation: Conversation): Command[] {
  const { id, pinned, archived } = conversation
  return [
    {
      label: t('rename'),
      icon: Pencil,
      slash: 'rename',
      run: () => showDialog((close) => <RenameDialog conversation={conversation} onClose={close} />),
    },
    {
      label: t(pinned ? 'unpin' : 'pin'),
      icon: pinned ? PinOff : Pin,
      run: () => updateConversation(id, { pinned: !pinned }),
    },
    archived
      ? { label: t('unarchive'), icon: ArchiveRestore, run: () => setArchived(id, false) }
      : { label: t('archive'), icon: Archive, run: () => archive(id) },
    { label: t('exportMarkdown'), icon: Download, slash: 'export', run: () => exportAs(conversation, 'markdown') },
    { label: t('exportJson'), icon: Braces, run: () => exportAs(conversation, 'json') },
    {
      label: t('delete'),
      icon: Trash2,
      run: () => showDialog((close) => <DeleteDialog conversation={conversation} onClose={close} />),
    },
  ]
}

export function ConversationMenu({ conversation, inList }: { conversation: Conversation; inList?: boolean }) {
  const label = inList ? t('actionsFor', { title: titleOf(conversation) }) : t('actions')
  return (
    <Menu
      align={inList ? 'start' : 'end'}
      trigger={<Button variant="ghost" className="icon" small={inList} icon={Ellipsis} aria-label={label} />}
    >
      {conversationCommands(conversation).map((command) => (
        <MenuItem
          key={command.label}
          icon={command.icon}
          danger={command.icon === Trash2}
          onSelect={() => void runCommand(command)}
        >
          {command.label}
        </MenuItem>
      ))}
    </Menu>
  )
}
