import '../ui/tokens.css'
import '../ui/base.css'
import '../ui/controls.css'
import '../ui/overlays.css'
import './app.css'
import { StrictMode } from 'react'
import { createRoot } from 'react-dom/client'
import { followOtherTabs } from '../api/token'
import { App } from './App'
import { joinDesktop, onDesktop } from './desktop'
import { applyPreferences, usePreferences } from './preferences'
import { followLaunchLink } from './signIn'

applyPreferences(usePreferences.getState())
usePreferences.subscribe(applyPreferences)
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
