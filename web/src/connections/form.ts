// A server's definition, as a form holds it.
import { split } from 'shlex'
import { joinArgv } from '../approvals/quote'
import type { Definition } from './queries'

export type Pair = [name: string, value: string]

export const addressOf = ({ url, command, args }: Definition) =>
  url ?? (command ? joinArgv([command, ...(args ?? [])]) : '')

export const toForm = (definition: Definition) => ({
  kind: definition.url ? ('url' as const) : ('command' as const),
  line: definition.url ? '' : addressOf(definition),
  url: definition.url ?? '',
  env: Object.entries(definition.env ?? {}),
  headers: Object.entries(definition.headers ?? {}),
  cwd: definition.cwd ?? '',
  grants: definition.grants?.join('\n') ?? '',
  unsandboxed: definition.unsandboxed ?? false,
  clientId: definition.client_id ?? '',
  clientSecret: definition.client_secret ?? '',
  port: definition.callback_port?.toString() ?? '',
  timeout: definition.timeout_s?.toString() ?? '',
  disabled: definition.disabled ?? false,
})

export type Form = ReturnType<typeof toForm>

/** A command line's words, as a shell would part them, or undefined if a quote is not closed. */
export function wordsOf(line: string) {
  try {
    return split(line.trim())
  } catch {
    return undefined
  }
}

const table = (pairs: Pair[]) =>
  Object.fromEntries(pairs.map(([name, value]) => [name.trim(), value.trim()]).filter(([name, value]) => name || value))

export function toDefinition(form: Form): Definition {
  const common = { timeout_s: Number(form.timeout), disabled: form.disabled }
  if (form.kind === 'url')
    return {
      ...common,
      url: form.url.trim(),
      headers: table(form.headers),
      client_id: form.clientId.trim(),
      client_secret: form.clientSecret.trim(),
      callback_port: Number(form.port),
    }
  const [command, ...args] = wordsOf(form.line) ?? []
  const grants = form.grants.split('\n').flatMap((grant) => grant.trim() || [])
  return { ...common, command, args, env: table(form.env), cwd: form.cwd.trim(), grants, unsandboxed: form.unsandboxed }
}
