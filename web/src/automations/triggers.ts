import { useQuery } from '@tanstack/react-query'
import { CalendarClock, FolderSync, MousePointerClick, Plug, Webhook } from 'lucide-react'
import { connectionsQuery } from '../api/resources'
import type { Schemas } from '../api/types'
import { currentLanguage, inLanguage } from '../i18n'
import type { Timetable } from './queries'
import { t } from './triggerStrings'

export const triggerIcons = {
  schedule: CalendarClock,
  files: FolderSync,
  webhook: Webhook,
  connection: Plug,
  manual: MousePointerClick,
}

export const weekdays = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'] as const

export const browserZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone

/** A due time in the user's own zone, which it names, or with `asWritten` as the clocks of the schedule's zone show it. */
export const formatDue = (time: string, asWritten = false) =>
  new Date(asWritten ? `${time.slice(0, 19)}Z` : time).toLocaleString(currentLanguage(), {
    weekday: 'short',
    month: 'short',
    day: 'numeric',
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
    timeZone: asWritten ? 'UTC' : undefined,
    timeZoneName: asWritten ? undefined : 'short',
  })

function describeTimetable({
  every,
  interval = 1,
  at = '',
  weekdays: days = [],
  day = 1,
  cron = '',
  once,
  zone,
}: Timetable) {
  const names = weekdays.filter((name) => days.includes(name)).map((name) => t(name))
  const words = once
    ? t('byOnce', { once })
    : !every
      ? t('byCron', { cron })
      : (every === 'minute' || every === 'hour') && interval > 1
        ? t(`each_${every}s`, { interval })
        : t(`each_${every}`, { at, day, days: names.join(', ') })
  return zone && zone !== browserZone() ? `${words} (${zone})` : words
}

export const describeInterval = (minutes: number) =>
  describeTimetable(minutes % 60 ? { every: 'minute', interval: minutes } : { every: 'hour', interval: minutes / 60 })

export const findTrigger = (services: Schemas['Connection'][], wanted: string) =>
  services
    .flatMap((service) => service.triggers.map((trigger) => ({ ...trigger, service })))
    .find(({ name }) => name === wanted)

export function useTriggerText({ kind, schedule, files, connection }: Schemas['Trigger']) {
  const services = useQuery({ ...connectionsQuery, enabled: Boolean(connection) }).data ?? []
  if (connection) {
    const title = findTrigger(services, connection.trigger)?.title
    return [title ? inLanguage(title) : connection.trigger, connection.query].filter(Boolean).join(': ')
  }
  if (schedule) return describeTimetable(schedule)
  if (files) return t('onFiles', { patterns: files.patterns.join(', ') })
  return t(kind === 'webhook' ? 'onWebhook' : 'byHand')
}
