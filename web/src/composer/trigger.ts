/** The word being completed: "@" and part of a path anywhere, or "/" and part of a command as the whole message. */
export interface Trigger {
  kind: 'file' | 'command'
  query: string
  start: number
  end: number
}

export function findTrigger(text: string, caret: number): Trigger | undefined {
  if (/^\/[^\s/]*$/.test(text)) return { kind: 'command', query: text.slice(1), start: 0, end: text.length }
  const query = /(?:^|[\s(])@(\S*)$/.exec(text.slice(Math.max(0, caret - 200), caret))?.[1]
  return query === undefined ? undefined : { kind: 'file', query, start: caret - query.length - 1, end: caret }
}
