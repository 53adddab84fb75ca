import {
  AppWindow,
  Bookmark,
  BookOpen,
  CalendarClock,
  FileDiff,
  FilePen,
  FilePlus,
  FileSymlink,
  FileText,
  FileX,
  Flag,
  FolderTree,
  GitBranch,
  GitCommitHorizontal,
  Globe,
  Hand,
  History,
  ListTodo,
  MessageCircleQuestion,
  NotebookPen,
  Plug,
  Search,
  SquareTerminal,
  Wrench,
  type LucideIcon,
} from 'lucide-react'
import type { Schemas } from '../api/types'
import { arrange } from '../approvals/arrange'
import { postIcons } from '../approvals/Post'
import { joinArgv } from '../approvals/quote'
import { toolAction } from '../connections/toolStrings'
import { say } from '../i18n/messages'
import { t } from './strings'

/** Each tool's icon, and the arguments that say what it works on. */
const tools = new Map<string, [LucideIcon, ...string[]]>([
  ['read_file', [FileText, 'path']],
  ['list_files', [FolderTree, 'path', 'glob']],
  ['search', [Search, 'pattern', 'path', 'glob']],
  ['edit_file', [FilePen, 'path']],
  ['apply_patch', [FilePen]],
  ['write_file', [FilePlus, 'path']],
  ['delete_file', [FileX, 'path']],
  ['move_file', [FileSymlink, 'from', 'to']],
  ['run_command', [SquareTerminal, 'argv', 'script']],
  ['command_output', [SquareTerminal, 'id']],
  ['stop_command', [SquareTerminal, 'id']],
  ['git_status', [GitBranch]],
  ['git_diff', [FileDiff, 'base', 'path']],
  ['git_commit', [GitCommitHorizontal, 'message']],
  ['web_fetch', [Globe, 'url']],
  ['web_search', [Globe, 'query']],
  ['browser', [AppWindow, 'action', 'url', 'ref', 'text', 'key']],
  ['update_plan', [ListTodo]],
  ['ask_user', [MessageCircleQuestion, 'question']],
  ['find_tools', [Plug, 'query']],
  ['call_tool', [Plug, 'name']],
  ['skill', [BookOpen, 'name', 'file']],
  ['memory', [NotebookPen]],
  ['recall', [History, 'query']],
  ['schedule', [CalendarClock, 'name', 'text']],
  ['checkpoint', [Bookmark, 'note']],
  ['finish_goal', [Flag, 'summary']],
  ['block_goal', [Hand, 'reason']],
])

export function toolName(name: string) {
  const key = `tool_${name}`
  return t.has(key) ? t(key) : name
}

/** A call's arguments. A model may send anything, so nothing about them is assumed. */
export function argumentsOf(call: Schemas['Call']): Record<string, unknown> {
  try {
    return Object(JSON.parse(call.arguments)) as Record<string, unknown>
  } catch {
    return {}
  }
}

const word = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value))

function patchedFiles(patch: unknown) {
  const headings = typeof patch === 'string' ? patch.matchAll(/^\*\*\* (?:Add|Update|Delete) File: (.+)$/gm) : []
  return [...headings]
    .map(([, path]) => path)
    .join(' · ')
    .slice(0, 300)
}

function describePost(post: Schemas['Post']) {
  const { kind, action, recipients = [], title } = post
  const { amount, place } = arrange(post)
  const parts = [amount?.value, place?.value ?? recipients.join(', '), title]
  return {
    icon: postIcons[kind],
    verb: say(post.action_msg ?? action),
    subject: parts.filter(Boolean).join(' · ').slice(0, 300),
  }
}

export const summaryOf = (result?: Schemas['ToolResult']) => say(result?.summary_msg ?? result?.summary)

/** The arguments that can say what a connection's tool works on. */
const subjectFields = 'query id name channel message repo issue pull_request page database address signature'.split(' ')

/** A call in one line, in the user's language. `tool` is the one that ran. */
export function describeCall(call: Schemas['Call'], { remote, post }: Schemas['Effects'] = {}, title = '', tool = '') {
  if (post) return describePost(post)
  if (remote) return { icon: Plug, verb: toolName('call_tool'), subject: `${remote.server} · ${remote.tool}` }
  const input = argumentsOf(call)
  if (call.name === 'run_command' && input.terminal_id) {
    const typed = [input.stdin, input.keys].filter(Boolean).map(word).join(' ').replaceAll('\n', '⏎')
    return { icon: SquareTerminal, verb: t('typeInput'), subject: typed.slice(0, 300) }
  }
  const forwarded = call.name === 'call_tool'
  const action = toolAction(tool || (forwarded ? String(input.name) : call.name))
  if (action) {
    const given = Object(forwarded ? input.arguments : input) as Record<string, unknown>
    const values = subjectFields.map((field) => given[field]).filter(Boolean)
    return { icon: Plug, verb: action, subject: values.map(word).join(' · ').slice(0, 300) }
  }
  if (title && (forwarded || !tools.has(call.name))) return { icon: Plug, verb: toolName(call.name), subject: title }
  const [icon, ...fields] = tools.get(call.name) ?? [Wrench]
  if (call.name === 'apply_patch') return { icon, verb: toolName(call.name), subject: patchedFiles(input.input) }
  const values = fields
    .map((field) => input[field])
    .filter(Boolean)
    .map((value) => (Array.isArray(value) ? joinArgv(value.map(word)) : word(value)))
  const [first = '', ...more] = values
    .join(call.name === 'move_file' ? ' → ' : ' · ')
    .trim()
    .split('\n')
  return { icon, verb: toolName(call.name), subject: first.slice(0, 300) + (more.length > 0 ? ' …' : '') }
}
