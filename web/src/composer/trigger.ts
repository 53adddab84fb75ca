/**
 * The word being completed: "@" and part of a path anywhere, or "/" and part of a command as the whole message.
 * Once that command's name is whole, its arguments are being typed.
 */
export interface Trigger {
  kind: 'file' | 'command' | 'arguments'
  query: string
  start: number
  end: number
}

export function findTrigger(text: string, caret: number): Trigger | undefined {
  if (/^\/[^\s/]*$/.test(text)) return { kind: 'command', query: text.slice(1), start: 0, end: text.length }
  const query = /(?:^|[\s(])@(\S*)$/.exec(text.slice(Math.max(0, caret - 200), caret))?.[1]
  if (query !== undefined) return { kind: 'file', query, start: caret - query.length - 1, end: caret }
  const name = /^\/([^\s/]+) .*$/.exec(text)?.[1]
  return name === undefined ? undefined : { kind: 'arguments', query: name, start: 0, end: text.length }
}
