// The editor keeps what is typed for every kind of trigger, and a draft takes only the chosen kind's.
import type { Approval, Schemas } from '../api/types'
import { parseBudget, typeBudget, type TypedBudget } from '../goals/budget'
import { lines } from '../goals/lines'
import type { Timetable } from './queries'

type Draft = Schemas['AutomationDraft']
type Trigger = Schemas['Trigger']

export type ScheduleForm = Required<Omit<Timetable, 'every'>> & {
  every: NonNullable<Timetable['every']> | 'cron' | 'once'
}

export type ConnectionForm = Required<Schemas['WatchedConnection']>

export interface Form {
  name: string
  instruction: string
  reminder: boolean
  workspace: string
  model: Schemas['ChosenModel']
  asGoal: boolean
  checks: string
  mayChange?: string
  worktree: boolean
  kind: Trigger['kind']
  schedule: ScheduleForm
  patterns: string
  quietMs?: number
  auth: NonNullable<Trigger['auth']>
  connection: ConnectionForm
  perRun: TypedBudget
  perDay: TypedBudget
  approval: Approval
  grants: string
  notifyFinished: boolean
}

export const blankDraft = (): Draft => ({
  name: '',
  instruction: '',
  trigger: { kind: 'schedule', schedule: { every: 'day' } },
})

/** The zone stands in for a schedule's own where that has none. */
export function toForm(draft: Draft, zone: string): Form {
  const { kind, schedule, files, connection, auth = 'bearer' } = draft.trigger
  return {
    name: draft.name,
    instruction: draft.instruction,
    reminder: draft.reminder ?? false,
    workspace: draft.workspace ?? '',
    model: draft.model ?? {},
    asGoal: Boolean(draft.goal),
    mayChange: draft.goal?.may_change?.join('\n'),
    checks: draft.goal?.checks?.join('\n') ?? '',
    worktree: draft.goal?.worktree ?? false,
    kind,
    schedule: {
      every: schedule?.once ? 'once' : schedule?.cron ? 'cron' : 'day',
      interval: 1,
      weekdays: ['mon'],
      day: 1,
      cron: '',
      zone,
      catch_up: 'once',
      ...schedule,
      once: schedule?.once?.trim().replace(' ', 'T') ?? '',
      // A time field takes only hours of two digits.
      at: schedule?.at?.trim().padStart(5, '0') ?? '09:00',
    },
    patterns: files?.patterns.join('\n') ?? '',
    quietMs: files?.quiet_ms,
    auth,
    connection: { trigger: '', query: '', minutes: 5, ...connection },
    perRun: typeBudget(draft.per_run),
    perDay: typeBudget(draft.per_day),
    approval: draft.approval ?? 'ask',
    grants: draft.grants?.join('\n') ?? '',
    notifyFinished: draft.notify_finished ?? false,
  }
}

export function toTimetable({
  every,
  once,
  interval,
  at,
  weekdays,
  day,
  cron,
  zone,
  catch_up,
}: ScheduleForm): Timetable {
  const common = { zone: zone.trim() || undefined, catch_up: catch_up === 'once' ? undefined : catch_up }
  if (every === 'once') return { once: once.replace('T', ' '), zone: common.zone }
  if (every === 'cron') return { cron, ...common }
  if (every === 'minute' || every === 'hour') return { every, interval, ...common }
  return { every, at, ...(every === 'week' && { weekdays }), ...(every === 'month' && { day }), ...common }
}

export function toDraft(form: Form): Draft {
  const { kind, name, instruction } = form
  if (form.reminder) {
    return { name, instruction, reminder: true, trigger: { kind: 'schedule', schedule: toTimetable(form.schedule) } }
  }
  return {
    name,
    instruction,
    workspace: form.workspace,
    model: form.model,
    goal: form.asGoal
      ? {
          checks: lines(form.checks),
          may_change: form.mayChange ? lines(form.mayChange) : undefined,
          worktree: form.worktree,
        }
      : undefined,
    trigger: {
      kind,
      ...(kind === 'schedule' && { schedule: toTimetable(form.schedule) }),
      ...(kind === 'files' && { files: { patterns: lines(form.patterns), quiet_ms: form.quietMs } }),
      ...(kind === 'webhook' && { auth: form.auth }),
      ...(kind === 'connection' && { connection: form.connection }),
    },
    per_run: parseBudget(form.perRun),
    per_day: parseBudget(form.perDay),
    approval: form.approval,
    grants: lines(form.grants),
    notify_finished: form.notifyFinished,
  }
}
