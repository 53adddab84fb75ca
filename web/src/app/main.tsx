import '../ui/tokens.css'
import '../ui/base.css'
import '../ui/controls.css'
import '../ui/overlays.css'
import '../ui/sections.css'
import '../ui/frame.css'
import '../ui/lists.css'
import './app.css'
import { StrictMode } from 'react'
import { createRoot } from 'react-dom/client'
import { queryClient } from '../api/queries'
import { followOtherTabs } from '../api/token'
import { joinDesktop, onDesktop } from '../platform/desktop'
import { applyPreferences, usePreferences } from '../platform/preferences'
import { ignoreRepeatedPresses } from '../ui/repeatedPresses'
import { toastError } from '../ui/toast'
import { App } from './App'
import { followLaunchLink } from './signIn'

async function start() {
  await applyPreferences(usePreferences.getState())
  usePreferences.subscribe((preferences) => void applyPreferences(preferences))
  queryClient.getMutationCache().config.onError = (error, _variables, _context, { meta }) => {
    if (!meta?.inline) toastError(error)
  }
  ignoreRepeatedPresses()
  followOtherTabs()
  if (onDesktop) joinDesktop()
  void followLaunchLink()
  // A link pasted into a tab that is open already changes only the fragment.
  addEventListener('hashchange', () => void followLaunchLink())

  createRoot(document.getElementById('root') as HTMLElement).render(
    <StrictMode>
      <App />
    </StrictMode>,
  )
}

// A top-level await would make the bundler cut the first load into dozens of files, which compress worse.
void start()
