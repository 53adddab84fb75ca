import { useState } from 'react'
import { askToNotify, notificationPermission } from '../platform/notifications'
import { setPreferences, usePreferences } from '../platform/preferences'
import { Segmented } from '../ui/Field'
import { Card, Section, Setting } from '../ui/Section'
import { Switch } from '../ui/Switch'
import { t } from './strings'

export function General() {
  const { theme, language } = usePreferences()
  return (
    <Section title={t('general')} hint={t('generalHint')}>
      <Card>
        <Setting label={t('theme')}>
          <Segmented
            label={t('theme')}
            value={theme}
            options={(['system', 'light', 'dark'] as const).map((value) => ({ value, label: t(value) }))}
            onChange={(chosen) => setPreferences({ theme: chosen })}
          />
        </Setting>
        <Setting label={t('language')}>
          <Segmented
            label={t('language')}
            value={language}
            options={(['system', 'en', 'ko'] as const).map((value) => ({ value, label: t(value) }))}
            onChange={(chosen) => setPreferences({ language: chosen })}
          />
        </Setting>
        <Notifications />
      </Card>
    </Section>
  )
}

/** On only if the user wants them and this browser allows them. */
function Notifications() {
  const { notifications } = usePreferences()
  const [permission, setPermission] = useState(notificationPermission)
  const turn = async (on: boolean) => {
    const answer = on ? await askToNotify() : permission
    setPermission(answer)
    if (!on || answer === 'granted') setPreferences({ notifications: on })
  }
  const hint = !permission
    ? 'notificationsMissing'
    : permission === 'denied'
      ? 'notificationsBlocked'
      : 'notificationsHint'
  return (
    <Setting label={t('notifications')} hint={t(hint)}>
      <Switch
        label={t('notifications')}
        on={notifications && permission === 'granted'}
        disabled={!permission}
        onChange={turn}
      />
    </Setting>
  )
}
