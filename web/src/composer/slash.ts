import { listCommands } from '../palette/commands'

/** Splits "/name words". */
export function splitSlash(text: string) {
  const [, name, words = ''] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(text.trim()) ?? []
  return { name: name?.toLowerCase(), words }
}

/** The app's own command that a message calls with words after its name, as in "/model mini". */
export function ownCommand(text: string) {
  const { name, words } = splitSlash(text)
  const command = listCommands().find(({ slash, hint }) => hint && slash === name)
  return command && { command, words }
}
