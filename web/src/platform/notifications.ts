import { notifyOnDesktop, onDesktop } from './desktop'

/** Undefined where there are no notifications. */
export function notificationPermission(): NotificationPermission | undefined {
  if (onDesktop) return 'granted'
  return 'Notification' in window ? Notification.permission : undefined
}

export async function askToNotify() {
  const permission = notificationPermission()
  return permission === 'default' ? Notification.requestPermission() : permission
}

/** Returns what takes the notification away again. Those with one tag, as from several tabs, show as one. */
export function notify(title: string, options: { body: string; tag: string }, onClick: () => void) {
  if (onDesktop) return notifyOnDesktop(title, options.body, onClick)
  try {
    const notification = new Notification(title, options)
    notification.addEventListener('click', () => {
      focus()
      onClick()
    })
    return () => notification.close()
  } catch {
    // Phones allow notifications only from a service worker. The title still tells.
  }
}
