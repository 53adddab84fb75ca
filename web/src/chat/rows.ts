// Turns a conversation's events into the rows of its transcript. A row holds the events' own objects,
// so an unchanged row is shallowly equal to its former self and is not drawn again.
import { seqOf, withoutRewound } from '../api/logs'
import type { Event, Schemas } from '../api/types'

export interface ToolRow {
  kind: 'tool'
  call: Schemas['Call']
  /** The effects that were asked about or carried out. The file calls of one proposal share them. */
  effects?: Schemas['Effects']
  started?: boolean
  /** The server's English line for it, once it has started. */
  /** The tool that ran, which for `call_tool` is the one that it names. */
  tool?: string
  title?: string
  decision?: Schemas['Decision']
  result?: Schemas['ToolResult']
  /** The run ended to wait for the answer to its question. */
  parked?: boolean
  /** The checklist that it set. */
  plan?: Schemas['Plan']
  /** What the subagent that it started has done. */
  delegated?: Schemas['Delegated'][]
}

export interface Asked {
  seq: number
  message: Schemas['UserMessage']
}

export interface EndRow {
  kind: 'end'
  run: string
  end: Schemas['RunFinished']
  /** The message that it answered, if that is loaded. */
  asked?: Schemas['UserMessage']
  askedSeq?: number
}

export type Row = { key: string; seq: number } & (
  | { kind: 'user'; message: Schemas['UserMessage'] }
  | { kind: 'text' | 'reasoning'; text: string }
  | { kind: 'incomplete' | 'damaged' }
  | { kind: 'compacted'; compacted: Schemas['Compacted'] }
  | { kind: 'retry'; retry: Schemas['Retry'] }
  | { kind: 'hook'; hooked: Schemas['Hooked'] }
  | ToolRow
  | EndRow
)

/** Reasoning is named for the row before it, which is known while it still streams. */
export const reasoningKey = (before: Row[], seq: number) => `${before.at(-1)?.key ?? seq}.reasoning`

function replyRows(before: Row[], seq: number, { parts, incomplete }: Schemas['Message']): Row[] {
  const joined = (kind: 'reasoning' | 'text', separator: string): Row[] => {
    const text = parts.flatMap((part) => (part.kind === kind && part.text ? part.text : [])).join(separator)
    const key = kind === 'text' ? `${seq}.text` : reasoningKey(before, seq)
    return text.trim() ? [{ key, seq, kind, text }] : []
  }
  const rows = [...joined('reasoning', '\n\n'), ...joined('text', '')]
  if (incomplete && rows.length > 0) rows.push({ key: `${seq}.incomplete`, seq, kind: 'incomplete' })
  parts.forEach(({ call }, index) => call && rows.push({ key: `${seq}.${index}`, seq, kind: 'tool', call }))
  return rows
}

const awaitsPlan = (row: Row) => row.kind === 'tool' && row.call.name === 'update_plan' && row.started && !row.result

export function buildRows(events: Event[]): Row[] {
  const rows: Row[] = []
  // Some servers use a call's id again, so an id means the latest call that had it.
  const tools = new Map<string, ToolRow>()
  const amend = (calls: string[], change: Partial<ToolRow>) =>
    calls.forEach((id) => Object.assign(tools.get(id) ?? {}, change))
  let lastAsked: string[] = []
  let asked: Pick<EndRow, 'asked' | 'askedSeq'> = {}
  for (const event of withoutRewound(events)) {
    const seq = seqOf(event)
    const place = { key: String(seq), seq }
    switch (event.type) {
      case 'user_message':
        rows.push({ ...place, kind: 'user', message: event.data })
        asked = { asked: event.data, askedSeq: seq }
        break
      case 'reply':
        for (const row of replyRows(rows, seq, event.data.message)) {
          rows.push(row)
          if (row.kind === 'tool') tools.set(row.call.id, row)
        }
        break
      case 'question':
        if (event.data.during) break
        lastAsked = event.data.calls
        amend(lastAsked, { effects: event.data.effects })
        break
      case 'decision':
        if (!event.data.during) amend(event.data.calls, { decision: event.data })
        break
      case 'tool_started':
        amend(event.data.calls, {
          started: true,
          tool: event.data.tool,
          title: event.data.title,
          effects: event.data.effects,
        })
        break
      case 'tool_finished':
        amend([event.data.call], { result: event.data.result })
        break
      case 'plan':
        Object.assign(rows.findLast(awaitsPlan) ?? {}, { plan: event.data })
        break
      case 'delegated': {
        const row = tools.get(event.data.call)
        if (row) (row.delegated ??= []).push(event.data)
        break
      }
      case 'compacted':
        rows.push({ ...place, kind: 'compacted', compacted: event.data })
        break
      case 'retry':
        // An outage is one row, however long it lasts.
        if (rows.at(-1)?.kind === 'retry') rows.pop()
        rows.push({ ...place, kind: 'retry', retry: event.data })
        break
      case 'hooked':
        rows.push({ ...place, kind: 'hook', hooked: event.data })
        break
      case 'run_finished':
        if (event.data.outcome === 'parked') amend(lastAsked, { parked: true })
        rows.push({ ...place, kind: 'end', run: event.run ?? '', end: event.data, ...asked })
        break
      case 'damaged':
        rows.push({ ...place, kind: 'damaged' })
    }
  }
  return rows
}
