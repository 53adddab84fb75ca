import { useQuery } from '@tanstack/react-query'
import { useEffect } from 'react'
import { useRoute } from 'wouter'
import { navigate } from 'wouter/use-browser-location'
import { useShallow } from 'zustand/react/shallow'
import { isAsking, useLive } from '../api/live'
import { conversationQuery } from '../api/resources'
import { useInboxCount } from '../automations/inboxQuery'
import { notificationPermission, notify } from '../platform/notifications'
import { usePreferences } from '../platform/preferences'
import { routes } from '../platform/routes'
import { usePageTitle } from '../ui/Page'
import { t } from './strings'

/** Calls the user back to a waiting approval or question: by the tab's title and, if they want it, a desktop notification. */
export function WaitingAlerts() {
  const waiting = useLive(
    useShallow(({ activities }) => Object.keys(activities).filter((id) => activities[id]?.status.state === 'waiting')),
  )
  const asking = useLive(({ activities }) => waiting.every((id) => isAsking(activities[id])))
  const parked = useInboxCount()
  const count = waiting.length + parked
  const [, params] = useRoute('/c/:id')
  const page = usePageTitle()
  const title = [
    count > 0 && t(asking && parked === 0 ? 'askingTitle' : 'waitingTitle', { count }),
    // Only a conversation can be what waits.
    (params || count === 0) && page,
    'Ambit',
  ]
    .filter(Boolean)
    .join(' · ')
  useEffect(() => {
    document.title = title
  }, [title])
  return waiting.map((id) => <DesktopNotice key={id} id={id} inView={id === params?.id} />)
}

function DesktopNotice({ id, inView }: { id: string; inView: boolean }) {
  const wanted = usePreferences((preferences) => preferences.notifications)
  const call = useLive(({ activities }) => activities[id]?.status.question?.calls[0])
  const asking = useLive(({ activities }) => isAsking(activities[id]))
  const body = useQuery({ ...conversationQuery(id), enabled: wanted }).data?.title
  useEffect(() => {
    if (!wanted || notificationPermission() !== 'granted' || body === undefined) return
    if (inView && document.hasFocus()) return
    return notify(t(asking ? 'askingNotice' : 'waitingNotice'), { body, tag: `${id} ${call}` }, () =>
      navigate(routes.conversation(id)),
    )
  }, [id, call, asking, body, wanted, inView])
  return null
}
