import './palette.css'
import { useInfiniteQuery } from '@tanstack/react-query'
import { Command as List } from 'cmdk'
import { MessageSquare, Search } from 'lucide-react'
import { useState } from 'react'
import { navigate } from 'wouter/use-browser-location'
import { conversationsQuery, titleOf } from '../conversations/queries'
import { baseName } from '../i18n/format'
import { routes } from '../platform/routes'
import { hasWords, runCommand, useCommandList, type Command } from '../ui/commands'
import { Modal } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { Keys, matches } from '../ui/keys'
import { closeDrawer } from '../ui/layout'
import { t } from './strings'

export function openPalette() {
  closeDrawer()
  showDialog((close) => <Palette onClose={close} />)
}

function Palette({ onClose }: { onClose: () => void }) {
  const [query, setQuery] = useState('')
  const commands = useCommandList().filter(
    ({ label, slash = '', keysOnly }) => !keysOnly && hasWords(`${label} ${slash}`, query),
  )
  const known = useInfiniteQuery(conversationsQuery(false)).data?.pages.flatMap((page) => page.items) ?? []
  const conversations = known.filter((conversation) => hasWords(titleOf(conversation), query)).slice(0, query ? 20 : 5)
  const item = (value: string, { label, icon: Icon, chord, run }: Command, detail?: string) => (
    // The command waits for the palette to go, which hands the focus back first.
    <List.Item
      key={value}
      value={value}
      className="menu-item"
      onSelect={() => {
        onClose()
        setTimeout(() => void runCommand({ run }))
      }}
    >
      <Icon />
      <span className="grow truncate">{label}</span>
      {detail && <span className="muted small">{detail}</span>}
      {chord && <Keys chord={chord} />}
    </List.Item>
  )
  return (
    <Modal title={t('title')} className="dialog wide" onClose={onClose}>
      <List
        className="picker"
        label={t('title')}
        shouldFilter={false}
        vimBindings={false}
        loop
        onKeyDown={(event) => {
          if (matches(event, 'Mod+K')) {
            event.preventDefault()
            onClose()
          }
        }}
      >
        <List.Input className="picker-input" placeholder={t('placeholder')} value={query} onValueChange={setQuery} />
        <List.List className="picker-list" label={t('title')}>
          {commands.length > 0 && (
            <List.Group heading={t('title')}>{commands.map((command) => item(command.label, command))}</List.Group>
          )}
          {(conversations.length > 0 || query) && (
            <List.Group heading={t('conversations')}>
              {conversations.map((conversation) =>
                item(
                  conversation.id,
                  {
                    label: titleOf(conversation),
                    icon: MessageSquare,
                    run: () => navigate(routes.conversation(conversation.id)),
                  },
                  baseName(conversation.workspace),
                ),
              )}
              {query &&
                item('search', {
                  label: t('searchFor', { query }),
                  icon: Search,
                  run: () => navigate(routes.search(query)),
                })}
            </List.Group>
          )}
        </List.List>
      </List>
    </Modal>
  )
}
