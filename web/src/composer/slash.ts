// What a slash offers: the app's own commands, which run here, and the server's, which are sent as messages.
import { queryOptions } from '@tanstack/react-query'
import { BookOpen, Plug, SquareSlash, type LucideIcon } from 'lucide-react'
import { all, api } from '../api/client'
import { queryClient } from '../api/queries'
import type { Schemas } from '../api/types'
import { hasWords, listCommands, type Command } from '../ui/commands'
import { t } from './strings'

type ServerCommand = Schemas['SlashCommand']

export interface SlashCommand {
  name: string
  description: string
  hint?: string
  icon: LucideIcon
  own?: Command
}

export const serverCommandsQuery = (workspace: string) =>
  queryOptions({
    queryKey: ['extensions', 'slash', workspace],
    queryFn: () => all((page) => api.GET('/api/v1/commands', { params: { query: { workspace, ...page } } })),
    // They are files, which an editor changes without a word to the server.
    staleTime: 1000,
  })

export function describeCommand({ name, kind, scope, description, argument_hint: hint }: ServerCommand): SlashCommand {
  const icon = kind === 'skill' ? BookOpen : scope === 'server' ? Plug : SquareSlash
  const [about, takes] = [`about_${name}`, `takes_${name}`]
  return scope === 'builtin' && t.has(about) && t.has(takes)
    ? { name, icon, description: t(about), hint: t(takes) }
    : { name, icon, description, hint }
}

/** The best matches first. A command of the user's hides one of the app's that has its name. */
export function findCommands(served: ServerCommand[], query: string, offered = listCommands()) {
  const sent = served.filter(({ kind }) => kind !== 'action').map(describeCommand)
  const own = offered.flatMap((command): SlashCommand[] => {
    const { slash: name, label: description, hint, icon } = command
    return name && !sent.some((other) => other.name === name) ? [{ name, description, hint, icon, own: command }] : []
  })
  const wanted = query.toLowerCase()
  const rank = ({ name }: SlashCommand) =>
    Number(name.toLowerCase() === wanted) + Number(name.toLowerCase().startsWith(wanted))
  return [...sent, ...own]
    .filter(({ name, description }) => hasWords(`${name} ${description}`, query))
    .sort((a, b) => rank(b) - rank(a))
}

/** The app's own command that a message calls: by its name alone or, if it takes any, with words, as in "/model mini". */
export function localCommand(workspace: string, text: string) {
  const [, name, words] = /^\/(\S+)(?:\s+(.*))?$/s.exec(text.trim()) ?? []
  if (!name) return undefined
  const served = queryClient.getQueryData(serverCommandsQuery(workspace).queryKey) ?? []
  const { own, hint } = findCommands(served, name).find((slash) => slash.name === name.toLowerCase()) ?? {}
  return own && (hint || !words) ? { command: own, words } : undefined
}
