import { keepPreviousData, queryOptions, useQuery } from '@tanstack/react-query'
import { FileText, type LucideIcon } from 'lucide-react'
import { useId, useState, type KeyboardEvent, type ReactNode } from 'react'
import { api, data } from '../api/client'
import { queryClient } from '../api/queries'
import type { Schemas } from '../api/types'
import { errorText } from '../i18n/errors'
import { runCommand, useCommandList } from '../ui/commands'
import { ExactText } from '../ui/ExactText'
import { addToDraft, getDraft, setDraft } from './drafts'
import { findCommands, serverCommandsQuery, type SlashCommand } from './slash'
import { t } from './strings'
import type { Trigger } from './trigger'

interface Suggestion {
  key: string
  icon: LucideIcon
  content: ReactNode
  /** `send` is given with Enter, for a command whose name is whole. */
  accept: (send?: () => void) => void
  click?: () => void
}

const findQuery = (workspace: string, q: string) =>
  queryOptions({
    queryKey: ['workspace', workspace, 'find', q],
    queryFn: ({ signal }) =>
      data(api.GET('/api/v1/files/find', { params: { query: { workspace, q, limit: 8 } }, signal })),
    gcTime: 10_000,
  })

/** The composer's list of files or commands. The focus stays in the text, which passes its keys on. */
export function useSuggestions(
  conversation: string | undefined,
  workspace: string,
  typed: Trigger | undefined,
  moveCaret: (to: number) => void,
) {
  const id = useId()
  const word = typed && `${typed.kind} ${typed.start} ${typed.query}`
  const [cursor, setCursor] = useState({ word, index: 0, dismissed: false })
  if (cursor.word !== word) setCursor({ word, index: 0, dismissed: false })
  const trigger = cursor.dismissed || (typed?.kind === 'file' && !workspace) ? undefined : typed
  const finding = trigger?.kind === 'file'
  const found = useQuery({
    ...findQuery(workspace, finding ? trigger.query : ''),
    enabled: finding,
    placeholderData: keepPreviousData,
  })

  const naming = trigger?.kind === 'command'
  const served = useQuery({ ...serverCommandsQuery(workspace), enabled: Boolean(trigger) && !finding })
  const offered = useCommandList()
  const slashes = trigger && !finding ? findCommands(served.data ?? [], trigger.query, offered) : []

  const acceptSlash = ({ name, own }: SlashCommand, send?: () => void) => {
    if (getDraft(conversation).text !== `/${trigger?.query}`) return
    if (own && send) {
      setDraft(conversation, { text: '' })
      void runCommand(own)
    } else if (send && name.toLowerCase() === trigger?.query.toLowerCase()) {
      send()
    } else {
      setDraft(conversation, { text: `/${name} ` })
      moveCaret(name.length + 2)
    }
  }
  const commands = slashes.map((slash) => ({
    key: slash.name,
    icon: slash.icon,
    content: <Signature slash={slash} />,
    accept: (send?: () => void) => acceptSlash(slash, send),
    // A click runs one of the app's own that takes no words. Tab only ever completes.
    click: slash.own && !slash.hint ? () => acceptSlash(slash, () => {}) : undefined,
  }))
  const acceptFile = ({ path }: Schemas['FoundFile']) => {
    const { text } = getDraft(conversation)
    if (!trigger || text.slice(trigger.start, trigger.end) !== `@${trigger.query}`) return
    const head = `${text.slice(0, trigger.start)}@${path} `
    setDraft(conversation, { text: head + text.slice(trigger.end).replace(/^ /, '') })
    addToDraft(conversation, { attachment: { workspace, path } })
    moveCaret(head.length)
  }
  const files = (found.data?.items ?? []).map((file) => ({
    key: file.path,
    icon: FileText,
    content: <Path file={file} />,
    accept: () => acceptFile(file),
  }))
  const items: Suggestion[] = finding ? files : naming ? commands : []
  const active = Math.min(cursor.index, items.length - 1)

  /** Takes the marked suggestion, and says whether there was one. A quick typist gets the answer to all that they typed. */
  const accept = (send?: () => void) => {
    // A whole name that is known needs no fresher list, and waiting for one would lose it to the next key.
    const whole = served.data && slashes[0]?.name === trigger?.query.toLowerCase()
    if (naming && served.isFetching && cursor.index === 0 && !whole) {
      void queryClient
        .fetchQuery(serverCommandsQuery(workspace))
        .catch(() => served.data ?? [])
        .then((fresh) => {
          const [best] = findCommands(fresh, trigger.query)
          return best ? acceptSlash(best, send) : send?.()
        })
      return true
    }
    if (finding && (found.isPlaceholderData || found.isPending)) {
      void queryClient
        .fetchQuery(findQuery(workspace, trigger.query))
        .catch(() => ({ items: [] }))
        .then(({ items: [best] }) => (best ? acceptFile(best) : send?.()))
      return true
    }
    items[active]?.accept(send)
    return active >= 0
  }
  /** Handles a key other than Enter, and says whether it did. */
  const handleKey = ({ key, shiftKey, altKey }: KeyboardEvent) => {
    if (!trigger || shiftKey || altKey) return false
    if (key === 'Tab') return accept()
    const step = key === 'ArrowDown' ? 1 : key === 'ArrowUp' ? -1 : 0
    if (key === 'Escape') setCursor({ ...cursor, dismissed: true })
    else if (step && items.length > 0) setCursor({ ...cursor, index: (active + step + items.length) % items.length })
    else return false
    return true
  }

  const called = trigger?.kind === 'arguments' && slashes.find(({ name }) => name === trigger.query)
  const note = called ? (
    <Signature slash={called} />
  ) : (
    finding && items.length === 0 && !found.isPending && (found.error ? errorText(found.error) : t('noFiles'))
  )
  return {
    accept,
    handleKey,
    inputProps: items.length > 0 && { 'aria-controls': id, 'aria-activedescendant': `${id}-${active}` },
    list: note ? (
      <p className="popover suggestions row muted" role="status">
        {note}
      </p>
    ) : (
      items.length > 0 && <List id={id} label={t(finding ? 'files' : 'commands')} items={items} active={active} />
    ),
  }
}

const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: 'nearest' })

function List({ id, label, items, active }: { id: string; label: string; items: Suggestion[]; active: number }) {
  return (
    <div id={id} className="popover suggestions" role="listbox" aria-label={label} tabIndex={0}>
      {items.map(({ key, icon: Icon, content, accept, click = accept }, index) => (
        <div
          key={key}
          id={`${id}-${index}`}
          ref={index === active ? reveal : undefined}
          className="menu-item"
          role="option"
          aria-selected={index === active}
          tabIndex={-1}
          onMouseDown={(event) => {
            event.preventDefault()
            click()
          }}
        >
          <Icon />
          {content}
        </div>
      ))}
    </div>
  )
}

function Signature({ slash: { name, hint, description } }: { slash: SlashCommand }) {
  return (
    <>
      <span className="signature truncate">
        <span className="suggestion-name">
          <ExactText text={`/${name}`} />
        </span>{' '}
        <span className="muted small">{hint}</span>
      </span>{' '}
      <span className="suggestion-about grow truncate muted">{description}</span>
    </>
  )
}

function Path({ file }: { file: Schemas['FoundFile'] }) {
  return (
    <span className="truncate">
      {file.spans.map(({ text, match }, index) =>
        match ? (
          <b key={index}>
            <ExactText text={text} />
          </b>
        ) : (
          <ExactText key={index} text={text} />
        ),
      )}
    </span>
  )
}
