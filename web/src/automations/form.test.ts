import { expect, test } from 'vitest'
import type { Schemas } from '../api/types'
import { toDraft, toForm, toTimetable } from './form'

const triggers: Schemas['Trigger'][] = [
  { kind: 'manual' },
  { kind: 'webhook', auth: 'hmac' },
  { kind: 'connection', connection: { trigger: 'slack_mention', query: 'in:#support', minutes: 7 } },
  { kind: 'files', files: { patterns: ['inbox/', '!*.tmp'], quiet_ms: 500 } },
  { kind: 'schedule', schedule: { cron: '5 4 * * sun', zone: 'Asia/Seoul', catch_up: 'skip' } },
  { kind: 'schedule', schedule: { once: '2027-03-01 15:00', zone: 'Asia/Seoul' } },
  { kind: 'schedule', schedule: { every: 'minute', interval: 15 } },
  { kind: 'schedule', schedule: { every: 'week', weekdays: ['tue', 'sat'], at: '17:30' } },
  { kind: 'schedule', schedule: { every: 'month', day: 28, at: '00:00' } },
]

test.each(triggers)('a draft passes through the editor unchanged: %j', (trigger) => {
  const draft: Schemas['AutomationDraft'] = {
    name: 'Nightly',
    instruction: 'Mend it.',
    workspace: '/project',
    model: { provider: 'local', model: 'swift-1', effort: 'high' },
    goal: { checks: ['make test', "grep -q 'a b' notes"], may_change: ['*.snap'], worktree: true },
    trigger,
    per_run: { tokens: 200_000, cost: 0.25, seconds: 100 },
    per_day: { cost: 2 },
    approval: 'edits',
    grants: ['edit:NOTES.md', 'run:go test ./...'],
    notify_finished: true,
  }
  expect(toDraft(toForm(draft, ''))).toEqual(draft)
})

test('a timetable holds nothing of the choices that were left', () => {
  const trigger = { kind: 'schedule', schedule: { every: 'month', day: 3, at: '9:05' } } as const
  const { schedule } = toForm({ name: '', instruction: '', trigger }, 'UTC')
  expect(toTimetable({ ...schedule, every: 'day' })).toEqual({ every: 'day', at: '09:05', zone: 'UTC' })
  expect(toTimetable({ ...schedule, every: 'hour' })).toEqual({ every: 'hour', interval: 1, zone: 'UTC' })
})
