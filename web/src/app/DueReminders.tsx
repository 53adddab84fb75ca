import { useQuery } from '@tanstack/react-query'
import { useEffect } from 'react'
import { navigate } from 'wouter/use-browser-location'
import type { Schemas } from '../api/types'
import { noticesQuery } from '../automations/inboxQuery'
import { notificationPermission, notify } from '../platform/notifications'
import { usePreferences } from '../platform/preferences'
import { routes } from '../platform/routes'
import { toast } from '../ui/toast'
import { t } from './strings'

/** Shows each unread reminder as it arrives, and again when the workbench is opened, until it is marked as read. */
export function DueReminders() {
  const due = useQuery(noticesQuery).data?.filter(({ kind, read }) => kind === 'reminder' && !read)
  return due?.toReversed().map((notice) => <Reminder key={notice.id} notice={notice} />)
}

function Reminder({ notice: { id, text } }: { notice: Schemas['AutomationNotice'] }) {
  useEffect(() => {
    const open = () => navigate(routes.automations('notices'))
    toast(t('reminder', { text }), { tone: 'warning', action: { label: t('showReminders'), run: open } })
    if (usePreferences.getState().notifications && notificationPermission() === 'granted' && !document.hasFocus()) {
      return notify('Ambit', { body: text, tag: `reminder ${id}` }, open)
    }
  }, [id, text])
  return null
}
