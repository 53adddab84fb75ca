import {
  Bell,
  BellOff,
  BookOpen,
  Command as CommandIcon,
  Inbox,
  FolderOpen,
  Keyboard,
  Languages,
  LogOut,
  Monitor,
  Moon,
  PanelLeft,
  Plug,
  Search,
  Settings,
  SquarePen,
  Sun,
  Target,
  Workflow,
} from 'lucide-react'
import { navigate } from 'wouter/use-browser-location'
import { api, data } from '../api/client'
import { currentLanguage } from '../i18n'
import { openPalette } from '../palette/Palette'
import { openShortcuts } from '../palette/Shortcuts'
import { onDesktop, pickFolder } from '../platform/desktop'
import { askToNotify } from '../platform/notifications'
import { setPreferences, type Preferences } from '../platform/preferences'
import { routes } from '../platform/routes'
import type { Command } from '../ui/commands'
import { toggleColumn } from '../ui/layout'
import { toast, toastError } from '../ui/toast'
import { signOut } from './signIn'
import { t } from './strings'

/** The places at the top of the navigation. A new area of the app is one more line here, and a route. */
export const places = () => [
  { href: routes.newConversation(), icon: SquarePen, label: t('newConversation'), chord: 'Mod+Shift+O', slash: 'new' },
  { href: routes.search(), icon: Search, label: t('search'), chord: 'Mod+Shift+F', slash: 'search' },
  { href: routes.goals(), icon: Target, label: t('goals'), slash: 'goals' },
  { href: routes.automations(), icon: Workflow, label: t('automations'), slash: 'automations' },
  { href: routes.connections(), icon: Plug, label: t('connections'), slash: 'connections' },
  { href: routes.skills(), icon: BookOpen, label: t('skills'), slash: 'skills' },
]

async function enableNotifications() {
  if ((await askToNotify()) === 'granted') setPreferences({ notifications: true })
  else toast(t('notifyBlocked'), { tone: 'warning' })
}

async function openFolder() {
  const path = await pickFolder(t('openFolder'))
  if (!path) return
  const real = await data(api.GET('/api/v1/folders', { params: { query: { path, limit: 1 } } }))
  navigate(routes.newConversation(real.path))
}

const themeIcons = { light: Sun, dark: Moon, system: Monitor }

/** The commands that work on every page. */
export function appCommands({ theme, notifications }: Preferences): Command[] {
  const otherThemes = (['light', 'dark', 'system'] as const).filter((other) => other !== theme)
  return [
    ...places().map(({ href, ...place }) => ({ ...place, run: () => navigate(href) })),
    { label: t('newGoal'), icon: Target, run: () => navigate(routes.newGoal()) },
    { label: t('newAutomation'), icon: Workflow, run: () => navigate(routes.newAutomation()) },
    { label: t('inbox'), icon: Inbox, run: () => navigate(routes.automations('inbox')) },
    { label: t('settings'), icon: Settings, chord: 'Mod+,', slash: 'settings', run: () => navigate(routes.settings()) },
    { label: t('commands'), icon: CommandIcon, chord: 'Mod+K', keysOnly: true, run: openPalette },
    ...(onDesktop
      ? [{ label: t('openFolder'), icon: FolderOpen, chord: 'Mod+O', run: () => void openFolder().catch(toastError) }]
      : []),
    { label: t('shortcuts'), icon: Keyboard, chord: 'Mod+/', slash: 'help', run: openShortcuts },
    { label: t('toggleSidebar'), icon: PanelLeft, chord: 'Mod+B', run: () => toggleColumn('sidebar') },
    ...otherThemes.map((other) => ({
      label: t(`theme_${other}`),
      icon: themeIcons[other],
      run: () => setPreferences({ theme: other }),
    })),
    {
      label: t('otherLanguage'),
      icon: Languages,
      run: () => setPreferences({ language: currentLanguage() === 'ko' ? 'en' : 'ko' }),
    },
    notifications
      ? { label: t('notifyOff'), icon: BellOff, run: () => setPreferences({ notifications: false }) }
      : { label: t('notifyOn'), icon: Bell, run: enableNotifications },
    { label: t('signOut'), icon: LogOut, run: signOut },
  ]
}
